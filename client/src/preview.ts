/** Shows a proposed change as a diff, beside what was checked, until the user applies, revises or discards it. */

import * as vscode from "vscode";
import type { PreviewAction } from "./html";
import { previewBody } from "./previewHtml";
import { PreviewDiffs } from "./previewDiffs";
import type { Preview, PreviewAnswer } from "./protocol";
import { tracePage } from "./traceHtml";

export class Previews implements vscode.Disposable {
  private readonly diffs = new PreviewDiffs();
  private act?: (action: PreviewAction) => void;
  private ended: Promise<unknown> = Promise.resolve();
  private readonly registered = vscode.Disposable.from(
    this.diffs,
    this.diffs.onDidClose(() => this.act?.({ kind: "discard" })),
    vscode.commands.registerCommand("assertdebug.applyPreview", () => this.act?.({ kind: "apply" })),
    vscode.commands.registerCommand("assertdebug.discardPreview", () => this.act?.({ kind: "discard" })),
  );

  constructor(private readonly media: vscode.Uri) {}

  dispose(): void {
    this.registered.dispose();
  }

  /** A new one discards the one that is open. */
  show(preview: Preview): Promise<PreviewAnswer | null> {
    this.act?.({ kind: "discard" });
    const answer = this.ended.then(() => this.converse(preview));
    this.ended = answer.catch(() => undefined);
    return answer;
  }

  private async converse(preview: Preview): Promise<PreviewAnswer | null> {
    let shown = 0;
    await this.diffs.show(preview.proposals[shown]?.files ?? []);
    const panel = this.panelFor(preview);
    const refresh = () => void panel.webview.postMessage(previewBody(preview, shown));
    panel.webview.onDidReceiveMessage((action: PreviewAction | { kind: "ready" }) =>
      action.kind === "ready" ? refresh() : this.act?.(action),
    );
    await vscode.commands.executeCommand("setContext", "assertdebug.isPreviewing", true);
    try {
      for (;;) {
        const action = await new Promise<PreviewAction>((resolve) => (this.act = resolve));
        if (action.kind === "discard") return null;
        if (action.kind === "apply") return { proposal: shown };
        if (action.kind === "drop") return { proposal: shown, part: action.part };
        if (action.kind === "rename") {
          const name = await askForName(preview.proposals[shown]?.parts[action.part]?.label ?? "");
          if (name) return { proposal: shown, part: action.part, name };
        } else {
          shown = action.proposal;
          await this.diffs.show(preview.proposals[shown]?.files ?? []);
          refresh();
        }
      }
    } finally {
      this.act = undefined;
      panel.dispose();
      await this.diffs.close();
      await vscode.commands.executeCommand("setContext", "assertdebug.isPreviewing", false);
    }
  }

  private panelFor({ title }: Preview): vscode.WebviewPanel {
    const where = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const options = { enableScripts: true, localResourceRoots: [this.media] };
    const panel = vscode.window.createWebviewPanel("assertdebug.preview", title, where, options);
    const asset = (name: string) => panel.webview.asWebviewUri(vscode.Uri.joinPath(this.media, name)).toString();
    panel.webview.html = tracePage(panel.webview.cspSource, asset("trace.css"), asset("trace.js"));
    panel.onDidDispose(() => this.act?.({ kind: "discard" }));
    return panel;
  }
}

async function askForName(old: string): Promise<string | undefined> {
  const name = (await vscode.window.showInputBox({ prompt: "The helper's name", value: old }))?.trim();
  return name === old ? undefined : name;
}
