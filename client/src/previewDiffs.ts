/** The diff of a preview. Several files share one editor, so that none is hidden. */

import * as path from "node:path";
import * as vscode from "vscode";
import type { Proposal } from "./protocol";

const SCHEME = "assertdebug-preview";
const ENDING = "(preview)";

export class PreviewDiffs implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private serial = 0;
  private column?: vscode.ViewColumn;
  private isOpen = false;
  private readonly closed = new vscode.EventEmitter<void>();
  /** The user has closed it. */
  readonly onDidClose = this.closed.event;
  private readonly registered = vscode.Disposable.from(
    this.closed,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => this.texts.get(uri.query) ?? "",
    }),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      if (this.isOpen && closed.some(isOurs) && !ourTabs().length) this.closed.fire();
    }),
  );

  dispose(): void {
    this.registered.dispose();
  }

  async show(files: Proposal["files"]): Promise<void> {
    const viewColumn = this.isOpen ? this.column : vscode.window.tabGroups.activeTabGroup.viewColumn;
    await this.close();
    this.column = viewColumn;
    const sides = files.map(({ uri, before, after }) => {
      const file = vscode.Uri.parse(uri);
      return [file, this.documentOf(file, before), this.documentOf(file, after)] as const;
    });
    const title = `${sides.map(([file]) => path.basename(file.fsPath)).join(", ")} ${ENDING}`;
    const [first, second] = sides;
    if (!first) return;
    if (second) {
      // This command opens in the active group only.
      if (vscode.window.tabGroups.activeTabGroup.viewColumn !== viewColumn)
        await vscode.commands.executeCommand("workbench.action.focusPreviousGroup");
      await vscode.commands.executeCommand("vscode.changes", title, sides);
    } else {
      await vscode.commands.executeCommand("vscode.diff", first[1], first[2], title, { preview: false, viewColumn });
    }
    this.isOpen = true;
  }

  async close(): Promise<void> {
    this.isOpen = false;
    await vscode.window.tabGroups.close(ourTabs(), true);
    this.texts.clear();
  }

  private documentOf(file: vscode.Uri, text: string): vscode.Uri {
    const query = String(++this.serial);
    this.texts.set(query, text);
    return file.with({ scheme: SCHEME, query });
  }
}

/** The API has no type for the input of an editor with several diffs. */
function isOurs({ input, label }: vscode.Tab): boolean {
  if (input instanceof vscode.TabInputTextDiff) return input.modified.scheme === SCHEME;
  return !(input instanceof vscode.TabInputText) && label.includes(ENDING);
}

function ourTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter(isOurs);
}
