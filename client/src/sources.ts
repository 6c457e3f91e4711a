/** Opens source files for the trace view and for the server. */

import * as vscode from "vscode";

/** Never over the trace view. */
export async function showSource(uri: string, selection?: vscode.Range, takesFocus = false): Promise<void> {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  const editor = [activeTextEditor, ...visibleTextEditors].find((editor) => editor?.viewColumn);
  const viewColumn = editor?.viewColumn ?? vscode.ViewColumn.One;
  await vscode.window.showTextDocument(vscode.Uri.parse(uri), { viewColumn, selection, preserveFocus: !takesFocus });
}
