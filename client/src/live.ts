/** Connects the debug view to the debugpy session in which the server runs a failing case. */

import type { DebugProtocol } from "@vscode/debugprotocol";
import * as vscode from "vscode";
import { Adapter } from "./adapter";
import type { Server } from "./server";

type Stop = DebugProtocol.StoppedEvent["body"];

export interface Hold {
  hold: number;
  stop: Stop;
  message: string;
}

/** debugpy checks a breakpoint against the file on disk. */
function isSaved(file: string): boolean {
  return !vscode.workspace.textDocuments.some(({ uri, isDirty }) => isDirty && uri.fsPath === file);
}

export function breakpointsInPython(): object[] {
  const byFile = new Map<string, DebugProtocol.SourceBreakpoint[]>();
  for (const one of vscode.debug.breakpoints) {
    if (!(one instanceof vscode.SourceBreakpoint && one.enabled)) continue;
    const { condition, hitCondition, logMessage, location } = one;
    if (location.uri.scheme !== "file" || !location.uri.path.endsWith(".py") || !isSaved(location.uri.fsPath)) continue;
    const breakpoint = { line: location.range.start.line + 1, condition, hitCondition, logMessage };
    byFile.set(location.uri.toString(), [...(byFile.get(location.uri.toString()) ?? []), breakpoint]);
  }
  return [...byFile].map(([uri, breakpoints]) => ({ uri, breakpoints }));
}

export class Live extends Adapter {
  private stop: Stop;
  private unfinishedLine = "";

  /** `start` runs the case again. It gives null if the user cancels. */
  constructor(
    private readonly server: Server,
    private held: Hold | null,
    private readonly start: () => Promise<Hold | null>,
  ) {
    super();
    this.stop = held?.stop ?? { reason: "exception" };
  }

  protected answer(command: string, args: unknown): unknown {
    switch (command) {
      case "initialize":
        return {
          supportsConfigurationDoneRequest: true,
          supportsEvaluateForHovers: true,
          supportsSetVariable: true,
          supportsCompletionsRequest: true,
          supportsRestartRequest: true,
          supportsConditionalBreakpoints: true,
          supportsHitConditionalBreakpoints: true,
          supportsLogPoints: true,
        };
      case "launch":
        return {};
      case "threads":
        // The others are mostly the probe's own.
        return { threads: [{ id: this.stop.threadId, name: "Failing case" }] };
      case "setBreakpoints":
        return this.setBreakpoints(args as DebugProtocol.SetBreakpointsArguments);
      case "configurationDone":
        return this.follow();
      case "restart":
        return this.restart();
      case "disconnect":
        return this.release();
      case "next":
      case "stepIn":
      case "stepOut":
        if (this.stop.reason !== "exception") return this.forward(command, args);
        throw new Error(
          "The program has already failed, so there is no next step. Set a breakpoint and restart, or use Replay.",
        );
      default:
        return this.forward(command, args);
    }
  }

  private forward(command: string, args: unknown): Promise<unknown> {
    return this.server.request("dap", { hold: this.held?.hold ?? 0, command, arguments: args });
  }

  private setBreakpoints(args: DebugProtocol.SetBreakpointsArguments): unknown {
    if (isSaved(args.source.path ?? "")) return this.forward("setBreakpoints", args);
    return { breakpoints: args.breakpoints?.map(() => ({ verified: false, message: "Save the file, and restart." })) };
  }

  private follow(): object {
    const { held } = this;
    if (held) void this.relayEvents(held);
    else this.emit("terminated");
    return {};
  }

  private async relayEvents(held: Hold): Promise<void> {
    let event: Partial<DebugProtocol.Event> | null = { event: "stopped", body: held.stop };
    while (event && this.held === held) {
      if (event.event === "stopped") {
        this.stop = event.body as Stop;
        if (this.unfinishedLine) this.print({ output: "\n" });
        const failure = { description: "Stopped at the failure", text: held.message };
        this.emit("stopped", { ...this.stop, ...(this.stop.reason === "exception" ? failure : {}) });
      } else if (event.event === "output") this.print(event.body as DebugProtocol.OutputEvent["body"]);
      event = await this.server.request<DebugProtocol.Event | null>("event", { hold: held.hold }).catch(() => null);
    }
    if (this.held === held) this.emit("terminated");
  }

  /** One `print` comes in pieces, between which the console would put its own lines. */
  private print(body: DebugProtocol.OutputEvent["body"]): void {
    const text = this.unfinishedLine + body.output;
    const end = text.lastIndexOf("\n") + 1;
    this.unfinishedLine = text.slice(end);
    if (end > 0) this.emit("output", { ...body, output: text.slice(0, end) });
  }

  private async restart(): Promise<object> {
    await this.release();
    this.held = await this.start();
    return this.follow();
  }

  private async release(): Promise<object> {
    const { held } = this;
    this.held = null;
    if (held) await this.server.request("release", { hold: held.hold });
    return {};
  }
}
