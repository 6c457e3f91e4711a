/** Opens replays and live sessions in VS Code's debug view, and ends them when their code is edited. */

import * as vscode from "vscode";
import type { Adapter } from "./adapter";
import { type Hold, Live } from "./live";
import { log, messageOf } from "./log";
import type { Finding, Run, RunSummary } from "./protocol";
import { Replay } from "./replay";
import type { Server } from "./server";

const TYPE = "assertdebug";

export class Debugging implements vscode.Disposable {
  private readonly sessions = new Map<number, { adapter: Adapter; summary: RunSummary }>();
  private readonly registrations: vscode.Disposable;
  private serial = 0;

  constructor(private readonly server: Server) {
    this.registrations = vscode.Disposable.from(
      vscode.debug.registerDebugAdapterDescriptorFactory(TYPE, {
        createDebugAdapterDescriptor: ({ configuration }) => {
          const session = this.sessions.get(configuration.serial as number);
          if (!session) throw new Error("Start this from Replay or Debug Live, above a function that failed.");
          return new vscode.DebugAdapterInlineImplementation(session.adapter);
        },
      }),
      vscode.debug.onDidTerminateDebugSession(({ type, configuration }) => {
        const session = type === TYPE && this.sessions.get(configuration.serial as number);
        if (!session) return;
        this.sessions.delete(configuration.serial as number);
        const { run } = session.summary;
        if (session.adapter instanceof Replay && server.isRunning)
          server.request("replayEnded", { run }).catch((error) => log.error(messageOf(error)));
      }),
      server.onDidChangeRuns(() => this.endStale()),
    );
  }

  async replay(run: number, which: number | "opened" = 0): Promise<void> {
    const whole = await this.server.request<Run>("run", { run });
    const finding = which === "opened" ? whole.opened : (whole.findings[which] ?? whole.opened);
    if (!finding?.steps.length) throw new Error(`The last run of ${whole.name} recorded no failure to replay.`);
    const record = (call: number) => this.server.request<Finding | null>("callees", { run, case: finding.case, call });
    await this.open(`Replay ${finding.calls[0]?.name ?? whole.name}`, new Replay(finding, record), whole);
  }

  async live(summary: RunSummary, finding = 0): Promise<void> {
    const held = await this.server.request<Hold | null>("hold", { run: summary.run, finding });
    if (held && !(await this.open(`Debug ${summary.name}`, new Live(this.server, held), summary))) {
      await this.server.request("release", { hold: held.hold });
    }
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private async open(name: string, adapter: Adapter, summary: RunSummary): Promise<boolean> {
    const serial = ++this.serial;
    this.sessions.set(serial, { adapter, summary });
    const configuration = { type: TYPE, request: "launch", name, serial, internalConsoleOptions: "neverOpen" };
    return vscode.debug.startDebugging(undefined, configuration, { suppressSaveBeforeStart: true });
  }

  private endStale(): void {
    for (const { adapter, summary } of this.sessions.values()) {
      const now = this.server.runs.find(({ run }) => run === summary.run);
      // A result that has moved on to another suspect has not been edited.
      if (!now || (now.name === summary.name && now.place.line !== summary.place.line)) adapter.emit("terminated");
    }
  }
}
