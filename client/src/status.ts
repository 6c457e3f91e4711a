/** The status bar item: the result in this file that is nearest the cursor, with the interpreter and the model in its tooltip. */

import * as vscode from "vscode";
import { NAME } from "./log";
import { inert } from "./messages";
import { chosenModel } from "./models";
import { configuredPython, selectedPython } from "./python";
import type { Server } from "./server";

const MENU = {
  "Assert & Debug the function at the cursor": "assertdebug.debug",
  "Debug Failing Tests": "assertdebug.debugTests",
  "Debug This Script": "assertdebug.debugScript",
  "Check My Changes": "assertdebug.checkChanges",
  "Show Trace": "assertdebug.showTrace",
  "Clear Results": "assertdebug.clear",
  "Choose Model": "assertdebug.chooseModel",
  "Show Model Exchanges": "assertdebug.showExchanges",
  "Show Log": "assertdebug.showLog",
  "Restart Server": "assertdebug.restart",
};

async function showMenu(): Promise<void> {
  const items = Object.entries(MENU).map(([label, command]) => ({ label, command }));
  const item = await vscode.window.showQuickPick(items, { title: NAME });
  if (item) await vscode.commands.executeCommand(item.command);
}

export function registerStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("assertdebug.status", vscode.StatusBarAlignment.Right);
  item.name = NAME;
  item.command = "assertdebug.showMenu";

  async function update(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    if (document?.languageId !== "python") return item.hide();
    item.show();
    if (!vscode.workspace.isTrusted) {
      item.text = `$(workspace-untrusted) ${NAME}`;
      item.tooltip = "Off until this workspace is trusted";
      return;
    }
    const uri = document.uri.toString();
    const here = server.runs.filter(({ place }) => vscode.Uri.parse(place.uri).toString() === uri);
    const cursor = vscode.window.activeTextEditor?.selection.active.line ?? 0;
    const distance = (run: (typeof here)[number]): number => Math.abs(run.place.line - cursor);
    const nearest = here.toReversed().sort((one, other) => distance(one) - distance(other))[0];
    item.text = `$(beaker) ${nearest ? inert(`${nearest.name}: ${nearest.status}`) : NAME}`;
    const python = server.pythons.get(uri) ?? configuredPython(document.uri) ?? (await selectedPython(document.uri));
    item.tooltip = `Python: ${python ?? "the project's own, found when you run"}\nModel: ${chosenModel()?.name ?? "none"}`;
  }

  void update();
  return vscode.Disposable.from(
    item,
    vscode.commands.registerCommand(item.command, showMenu),
    server.onDidChangeRuns(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.workspace.onDidChangeConfiguration(update),
    vscode.workspace.onDidGrantWorkspaceTrust(update),
  );
}
