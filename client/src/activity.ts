/** Tells the server whether the user has done anything, so that it opens a file only for someone who is waiting. */

import * as vscode from "vscode";
import type { Server } from "./server";

export function registerActivity(server: Server): vscode.Disposable {
  let touches = 0;
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      // Logs are documents too.
      if (document === vscode.window.activeTextEditor?.document && document.uri.scheme !== "output")
        touches += contentChanges.length;
    }),
    vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
      const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
      if (kind === Keyboard || kind === Mouse) touches++;
    }),
    server.onDidStart(({ client }) =>
      client.onRequest("assertdebug/activity", () => [
        touches,
        vscode.window.activeTextEditor?.document.uri.toString(),
      ]),
    ),
  );
}
