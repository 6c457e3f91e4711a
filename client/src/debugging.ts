/** Opens replays and live sessions in VS Code's debug view, and keeps them in step with the text. */

import * as vscode from "vscode";
import type { Adapter } from "./adapter";
import { type Hold, Live, breakpointsInPython } from "./live";
import { log, messageOf } from "./log";
import type { Run, RunSummary } from "./protocol";
import { Replay } from "./replay";
import type { Server } from "./server";

const TYPE = "assertdebug";

interface Session {
  adapter: Adapter;
  summary: RunSummary;
  opened?: vscode.DebugSession;
}

/** What the Variables view passes to the commands in its menu. */
export interface InVariables {
  container: { variablesReference: number };
  variable: { evaluateName: string };
}

/** A finding's failure, or a step of a recording. */
export type LiveStart = { finding: number } | { recording: number; position: number };

export class Debugging implements vscode.Disposable {
  private readonly sessions = new Map<number, Session>();
  private readonly registrations: vscode.Disposable;
  private serial = 0;

  constructor(private readonly server: Server) {
    this.registrations = vscode.Disposable.from(
      vscode.debug.registerDebugAdapterDescriptorFactory(TYPE, {
        createDebugAdapterDescriptor: (opened) => {
          const session = this.sessions.get(opened.configuration.serial as number);
          if (!session) throw new Error("Start this from Replay or Debug Live, above a function that failed.");
          session.opened = opened;
          return new vscode.DebugAdapterInlineImplementation(session.adapter);
        },
      }),
      vscode.debug.onDidTerminateDebugSession(({ type, configuration }) => {
        if (type === TYPE) this.sessions.delete(configuration.serial as number);
      }),
      server.onDidChangeRuns(() => this.followEdits()),
    );
  }

  async replay(run: number, which: number | "opened" = 0): Promise<void> {
    const whole = await this.server.request<Run>("run", { run });
    const finding = which === "opened" ? whole.opened : (whole.findings[which] ?? whole.opened);
    if (!finding?.steps.length) throw new Error(`The last run of ${whole.name} recorded no failure to replay.`);
    await this.open(`Replay ${finding.calls[0]?.name ?? whole.name}`, new Replay(this.server, run, finding), whole);
  }

  async live(summary: RunSummary, from: LiveStart): Promise<void> {
    const start = () =>
      this.server.request<Hold | null>("hold", { run: summary.run, ...from, breakpoints: breakpointsInPython() });
    const held = await start();
    if (held && !(await this.open(`Debug ${summary.name}`, new Live(this.server, held, start), summary))) {
      await this.server.request("release", { hold: held.hold });
    }
  }

  liveFromTheReplay(): Promise<void> {
    const { replay, summary } = this.replaying();
    return this.live(summary, replay.here);
  }

  /** The argument of the server's command that finds where the value came from. */
  originOf({ container, variable }: InVariables): object {
    const { replay, summary } = this.replaying();
    const moment = replay.momentOf(container.variablesReference);
    return { run: summary.run, ...replay.here, ...moment, expression: variable.evaluateName };
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private replaying(): { replay: Replay; summary: RunSummary } {
    for (const { adapter, summary } of this.sessions.values())
      if (adapter instanceof Replay) return { replay: adapter, summary };
    throw new Error("No replay is open. Pick Replay, above a function that failed.");
  }

  /** One session at a time, since the values in the editor can follow only one. */
  private async open(name: string, adapter: Adapter, summary: RunSummary): Promise<boolean> {
    for (const { opened } of [...this.sessions.values()]) if (opened) await vscode.debug.stopDebugging(opened);
    const serial = ++this.serial;
    this.sessions.clear();
    this.sessions.set(serial, { adapter, summary });
    const configuration = { type: TYPE, request: "launch", name, serial, internalConsoleOptions: "neverOpen" };
    const hasStarted = await vscode.debug.startDebugging(undefined, configuration, { suppressSaveBeforeStart: true });
    // By itself, VS Code opens the view only for a window's first session.
    if (hasStarted) await vscode.commands.executeCommand("workbench.debug.action.focusVariablesView");
    return hasStarted;
  }

  private followEdits(): void {
    for (const session of this.sessions.values()) {
      const { adapter, summary } = session;
      const now = this.server.runs.find(({ run }) => run === summary.run);
      if (now) session.summary = now;
      if (now && adapter instanceof Replay) {
        if (now.edits !== summary.edits) adapter.followTheText().catch((error) => log.error(messageOf(error)));
        // A result that has moved on to another suspect has not been edited.
      } else if (!now || (now.name === summary.name && now.place.line !== summary.place.line))
        adapter.emit("terminated");
    }
  }
}
