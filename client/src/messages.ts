/** Notifications, progress and questions. They carry users' values, which must never become links or icons. */

import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { log } from "./log";
import type { Choice } from "./protocol";
import { showSource } from "./sources";

/** VS Code turns `[text](command:...)` in a notification or a prompt into a link, and `$(name)` in a list into an icon. */
export function inert(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export async function showError(message: string): Promise<void> {
  log.error(message);
  if (await vscode.window.showErrorMessage(inert(message), "Show Log")) log.show();
}

async function showMessage({ type, message, actions = [] }: lsp.ShowMessageRequestParams) {
  const { showErrorMessage, showWarningMessage, showInformationMessage } = vscode.window;
  const show =
    type === lsp.MessageType.Error
      ? showErrorMessage
      : type === lsp.MessageType.Warning
        ? showWarningMessage
        : showInformationMessage;
  return (await show(inert(message), ...actions)) ?? null;
}

/** The library would show progress in the status bar only, where there is no Cancel button. */
function showProgress(client: lsp.LanguageClient, token: lsp.ProgressToken): void {
  let report: (message: string) => void = () => undefined;
  let finish: () => void;
  const ended = new Promise<void>((resolve) => (finish = resolve));
  const stopped = client.onDidChangeState(() => finish());
  const heard = client.onProgress(lsp.WorkDoneProgress.type, token, (update) => {
    if (update.kind === "end") finish();
    else if (update.kind === "report") report(update.message ?? "");
    else {
      const options = { location: vscode.ProgressLocation.Notification, title: inert(update.title), cancellable: true };
      void vscode.window.withProgress(options, (progress, cancellation) => {
        report = (message) => progress.report({ message: inert(message) });
        cancellation.onCancellationRequested(() =>
          client.sendNotification(lsp.WorkDoneProgressCancelNotification.type, { token }),
        );
        return ended;
      });
    }
  });
  void ended.then(() => void vscode.Disposable.from(stopped, heard).dispose());
}

async function pick({ title, choices }: { title: string; choices: Choice[] }): Promise<number | null> {
  const items = choices.map(({ label, detail }, index) => ({ label: inert(label), description: inert(detail), index }));
  return (await vscode.window.showQuickPick(items, { title, matchOnDescription: true }))?.index ?? null;
}

export async function input({ prompt, example }: { prompt: string; example?: string }): Promise<string | null> {
  const text = await vscode.window.showInputBox({ prompt: inert(prompt), placeHolder: example, ignoreFocusOut: true });
  return text?.trim() || null;
}

/** Call once the client has started, to replace the library's own handlers. */
export function handleMessages(client: lsp.LanguageClient): void {
  client.onNotification(lsp.ShowMessageNotification.type, (params) => void showMessage(params));
  client.onRequest(lsp.ShowMessageRequest.type, showMessage);
  client.onRequest(lsp.WorkDoneProgressCreateRequest.type, ({ token }) => showProgress(client, token));
  client.onRequest(lsp.ShowDocumentRequest.type, async ({ uri, selection, takeFocus }) => {
    await showSource(uri, client.protocol2CodeConverter.asRange(selection), takeFocus);
    return { success: true };
  });
  client.onRequest("assertdebug/pick", pick);
  client.onRequest("assertdebug/input", input);
}
