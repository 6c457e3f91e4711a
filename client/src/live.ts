/** Connects the debug view to the debugpy session in which the server holds a failure. */

import type { DebugProtocol } from "@vscode/debugprotocol";
import { Adapter } from "./adapter";
import type { Server } from "./server";

export interface Hold {
  hold: number;
  threadId: number;
  message: string;
}

export class Live extends Adapter {
  constructor(
    private readonly server: Server,
    private readonly held: Hold,
  ) {
    super();
  }

  protected answer(command: string, args: unknown): unknown {
    const { hold, threadId, message } = this.held;
    switch (command) {
      case "initialize":
        return {
          supportsConfigurationDoneRequest: true,
          supportsEvaluateForHovers: true,
          supportsSetVariable: true,
          supportsCompletionsRequest: true,
        };
      case "launch":
        return {};
      case "threads":
        // The others are mostly the probe's own, and none of them is stopped.
        return { threads: [{ id: threadId, name: "Failing case" }] };
      case "setBreakpoints":
        return {
          breakpoints: (args as DebugProtocol.SetBreakpointsArguments).breakpoints?.map(() => ({ verified: false })),
        };
      case "configurationDone":
        this.emit("stopped", { reason: "exception", description: "Stopped at the failure", text: message, threadId });
        return {};
      case "next":
      case "stepIn":
      case "stepOut":
        throw new Error(
          "The program has already failed, so there is no next step. Use Replay to step through the run.",
        );
      case "continue":
        this.emit("terminated");
        return {};
      case "disconnect":
        return this.server.request("release", { hold });
      default:
        return this.server.request("dap", { hold, command, arguments: args });
    }
  }
}
