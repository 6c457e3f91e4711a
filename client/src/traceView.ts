/** The panel that shows the whole of one result. */

import * as vscode from "vscode";
import type { Action } from "./html";
import { messageOf } from "./log";
import { showError } from "./messages";
import type { Place, Run, RunSummary } from "./protocol";
import type { Server } from "./server";
import { showSource } from "./sources";
import { traceBody, tracePage } from "./traceHtml";

export class TraceView implements vscode.Disposable {
  private panel?: vscode.WebviewPanel;
  private subject?: RunSummary;
  private shown?: Run;
  /** The calls under which the user has asked for more, once for each time. */
  private unfolded: number[] = [];
  private readonly expanded = new Set<string>();
  private readonly listening: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly media: vscode.Uri,
  ) {
    this.listening = server.onDidChangeRuns(() => void this.refresh());
  }

  async show(summary: RunSummary, preserveFocus = false): Promise<void> {
    this.follow(summary);
    this.panel ??= this.create(preserveFocus);
    this.panel.reveal(undefined, preserveFocus);
    await this.refresh();
  }

  dispose(): void {
    this.listening.dispose();
    this.panel?.dispose();
  }

  private create(preserveFocus: boolean): vscode.WebviewPanel {
    const options = { enableScripts: true, enableFindWidget: true, localResourceRoots: [this.media] };
    const where = { viewColumn: vscode.ViewColumn.Beside, preserveFocus };
    const panel = vscode.window.createWebviewPanel("assertdebug.trace", "Trace", where, options);
    const asset = (name: string) => panel.webview.asWebviewUri(vscode.Uri.joinPath(this.media, name)).toString();
    panel.webview.html = tracePage(panel.webview.cspSource, asset("trace.css"), asset("trace.js"));
    panel.webview.onDidReceiveMessage((message: Action | { kind: "ready" }) => {
      (message.kind === "ready" ? this.refresh() : this.act(message)).catch((error) => showError(messageOf(error)));
    });
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }

  private follow(summary: RunSummary): void {
    if (summary.run !== this.subject?.run) {
      this.unfolded = [];
      this.expanded.clear();
    }
    this.subject = summary;
  }

  /** The same result, or else what has taken its place. */
  private successor(): RunSummary | undefined {
    const { subject } = this;
    const { runs } = this.server;
    return (
      runs.find(({ run }) => run === subject?.run) ??
      runs.find(({ name, place }) => name === subject?.name && place.uri === subject.place.uri) ??
      runs.find(({ start }) => start === subject?.start)
    );
  }

  private async refresh(): Promise<void> {
    if (!this.panel) return;
    const now = this.successor();
    if (now) {
      this.follow(now);
      this.panel.title = `Trace of ${now.name}`;
    }
    // An edit can overtake the run between the summary and this request.
    this.shown =
      now && (await this.server.request<Run>("run", { run: now.run, unfolded: this.unfolded }).catch(() => undefined));
    await this.draw();
  }

  private async draw(): Promise<void> {
    const siblings = this.server.runs.filter(({ start }) => start === this.shown?.start);
    await this.panel?.webview.postMessage(traceBody(this.shown, siblings, this.expanded));
  }

  private async act(action: Action): Promise<void> {
    if (action.kind === "open") return this.open(action.place);
    if (action.kind === "unfold") {
      this.unfolded.push(action.call);
      return this.refresh();
    }
    if (action.kind === "expand") {
      if (!this.expanded.delete(action.key)) this.expanded.add(action.key);
      return this.draw();
    }
    if (action.kind === "cause") {
      const cause = this.server.runs.find(({ run }) => run === action.run);
      if (cause) await Promise.all([this.show(cause), this.open(cause.place)]);
      return;
    }
    if (action.kind === "openCall" && action.place) await this.open(action.place);
    const { kind, ...argument } = action;
    if (this.shown) await vscode.commands.executeCommand(`assertdebug.${kind}`, { ...argument, run: this.shown.run });
  }

  private open({ uri, line }: Place): Promise<void> {
    return showSource(uri, new vscode.Range(line, 0, line + 1, 0));
  }
}
