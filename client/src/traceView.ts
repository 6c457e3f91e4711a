/** The panel that shows the whole of one function's latest run. */

import * as vscode from "vscode";
import { messageOf } from "./log";
import { showError } from "./messages";
import type { Place, Run, RunSummary } from "./protocol";
import type { Server } from "./server";
import { type Action, traceBody, tracePage } from "./traceHtml";

export class TraceView implements vscode.Disposable {
  private panel?: vscode.WebviewPanel;
  private subject?: RunSummary;
  private shown?: Run;
  private readonly listening: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly media: vscode.Uri,
  ) {
    this.listening = server.onDidChangeRuns(() => void this.refresh());
  }

  async show(summary: RunSummary): Promise<void> {
    this.subject = summary;
    this.panel ??= this.create();
    this.panel.title = `Trace of ${summary.name}`;
    this.panel.reveal();
    await this.refresh();
  }

  dispose(): void {
    this.listening.dispose();
    this.panel?.dispose();
  }

  private create(): vscode.WebviewPanel {
    const options = { enableScripts: true, enableFindWidget: true, localResourceRoots: [this.media] };
    const panel = vscode.window.createWebviewPanel("assertdebug.trace", "Trace", vscode.ViewColumn.Beside, options);
    const asset = (name: string) => panel.webview.asWebviewUri(vscode.Uri.joinPath(this.media, name)).toString();
    panel.webview.html = tracePage(panel.webview.cspSource, asset("trace.css"), asset("trace.js"));
    panel.webview.onDidReceiveMessage((message: Action | { kind: "ready" }) => {
      (message.kind === "ready" ? this.refresh() : this.act(message)).catch((error) => showError(messageOf(error)));
    });
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }

  private async refresh(): Promise<void> {
    if (!this.panel) return;
    const now = this.server.runs.find(
      ({ name, place }) => name === this.subject?.name && place.uri === this.subject.place.uri,
    );
    // An edit can overtake the run between the summary and this request.
    this.shown = now && (await this.server.request<Run>("run", { run: now.run }).catch(() => undefined));
    await this.panel?.webview.postMessage(traceBody(this.shown));
  }

  private async act(action: Action): Promise<void> {
    if (action.kind === "open") return this.open(action.place);
    const { kind, ...argument } = action;
    if (this.shown) await vscode.commands.executeCommand(`assertdebug.${kind}`, { ...argument, run: this.shown.run });
  }

  private async open({ uri, line }: Place): Promise<void> {
    const viewColumn =
      vscode.window.visibleTextEditors.find((editor) => editor.viewColumn)?.viewColumn ?? vscode.ViewColumn.One;
    const selection = new vscode.Range(line, 0, line + 1, 0);
    await vscode.window.showTextDocument(vscode.Uri.parse(uri), { viewColumn, selection, preserveFocus: true });
  }
}
