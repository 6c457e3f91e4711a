/** The functions that bottom-up debugging went through, each with its state. */

import * as vscode from "vscode";
import type { TreeNode } from "./protocol";
import type { Server } from "./server";

const ICONS = {
  unchecked: new vscode.ThemeIcon("circle-large-outline"),
  sound: new vscode.ThemeIcon("pass", new vscode.ThemeColor("testing.iconPassed")),
  failing: new vscode.ThemeIcon("error", new vscode.ThemeColor("testing.iconFailed")),
  mended: new vscode.ThemeIcon("wrench", new vscode.ThemeColor("testing.iconPassed")),
};

function itemOf({ name, place, state, children }: TreeNode): vscode.TreeItem {
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  const selection = new vscode.Range(place.line, 0, place.line, 0);
  return {
    label: name,
    description: state,
    iconPath: ICONS[state],
    collapsibleState: children.length > 0 ? Expanded : None,
    command: { title: "Open", command: "vscode.open", arguments: [vscode.Uri.parse(place.uri), { selection }] },
  };
}

export function registerTree(server: Server): vscode.Disposable {
  const roots = () => server.runs.flatMap(({ tree }) => tree ?? []);
  const view = vscode.window.createTreeView<TreeNode>("assertdebug.tree", {
    treeDataProvider: {
      onDidChangeTreeData: server.onDidChangeRuns,
      getChildren: (node) => node?.children ?? roots(),
      getTreeItem: itemOf,
    },
  });
  let visible = false;
  const listening = server.onDidChangeRuns(async () => {
    if (visible === roots().length > 0) return;
    visible = !visible;
    await vscode.commands.executeCommand("setContext", "assertdebug.hasTree", visible);
    // A view that an extension adds to the Explorer starts out collapsed.
    if (visible) await vscode.commands.executeCommand("assertdebug.tree.focus", { preserveFocus: true });
  });
  return vscode.Disposable.from(view, listening);
}
