/** Shows proposed changes as a diff, and lets the user take one. */

import * as path from "node:path";
import * as vscode from "vscode";
import { inert } from "./messages";
import type { Proposal } from "./protocol";

const SCHEME = "assertdebug-preview";
const texts = new Map<string, string>();
let serial = 0;

export function registerPreviews(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => texts.get(uri.query) ?? "",
  });
}

function documentOf(file: vscode.Uri, text: string): vscode.Uri {
  const query = String(++serial);
  texts.set(query, text);
  return file.with({ scheme: SCHEME, query });
}

async function showDiffs({ files }: Proposal): Promise<void> {
  await closeDiffs();
  // The last one opened is in front.
  for (const { uri, before, after } of [...files].reverse()) {
    const file = vscode.Uri.parse(uri);
    const title = `${path.basename(file.fsPath)} (preview)`;
    const options = { preserveFocus: true, preview: false };
    await vscode.commands.executeCommand(
      "vscode.diff",
      documentOf(file, before),
      documentOf(file, after),
      title,
      options,
    );
  }
}

async function closeDiffs(): Promise<void> {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const ours = tabs.filter(({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.scheme === SCHEME);
  await vscode.window.tabGroups.close(ours, true);
  texts.clear();
}

/** The index of the proposal that the user took, or null. */
export async function preview({ title, proposals }: { title: string; proposals: Proposal[] }): Promise<number | null> {
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { index: number }>();
  picker.title = title;
  picker.placeholder = "Enter applies the change; Escape discards it";
  picker.ignoreFocusOut = true;
  picker.items = proposals.map((proposal, index) => ({
    label: inert(proposal.title),
    detail: inert(proposal.checks.join(" · ")),
    index,
  }));
  let shown = 0;
  let showing = proposals[0] ? showDiffs(proposals[0]) : Promise.resolve();
  await showing;
  picker.onDidChangeActive(([item]) => {
    const proposal = item && item.index !== shown && proposals[item.index];
    if (!proposal) return;
    shown = item.index;
    showing = showing.then(() => showDiffs(proposal));
  });
  const chosen = await new Promise<number | null>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]?.index ?? null));
    picker.onDidHide(() => resolve(null));
    picker.show();
  });
  picker.dispose();
  await showing;
  await closeDiffs();
  return chosen;
}
