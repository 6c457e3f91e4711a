/** Plays a recorded run in the debug view, forwards and backwards, a block at a time. Nothing is executed. */

import type { DebugProtocol } from "@vscode/debugprotocol";
import * as path from "node:path";
import * as vscode from "vscode";
import { Adapter } from "./adapter";
import type { Finding, Place, Step, Values } from "./protocol";

const THREAD = 1;

interface Frame {
  name: string;
  place: Place;
  scopes: Record<string, Values>;
}

function fileOf(place: Place): string {
  return vscode.Uri.parse(place.uri).fsPath;
}

function ending(step: Step): Values {
  if (step.raised !== null) return { "(raised)": step.raised };
  return step.returned === null ? {} : { "(returned)": step.returned };
}

export class Replay extends Adapter {
  /** The block that is about to run. One past the last block is the end of the run, where a replay starts. */
  private position: number;
  private readonly end: number;
  private readonly breakpoints = new Map<string, number[]>();

  constructor(private readonly finding: Finding) {
    super();
    this.position = this.end = finding.steps.length;
  }

  protected answer(command: string, args: unknown): unknown {
    const depth = this.depth(this.position);
    switch (command) {
      case "initialize":
        return { supportsStepBack: true, supportsConfigurationDoneRequest: true, supportsEvaluateForHovers: true };
      case "launch":
      case "disconnect":
        return {};
      case "configurationDone":
        return this.stopAt(this.end);
      case "threads":
        return { threads: [{ id: THREAD, name: this.finding.case }] };
      case "setBreakpoints":
        return this.setBreakpoints(args as DebugProtocol.SetBreakpointsArguments);
      case "stackTrace":
        return { stackFrames: this.stackFrames() };
      case "scopes":
        return {
          scopes: this.scopes().filter((scope) => scope.frame === (args as DebugProtocol.ScopesArguments).frameId),
        };
      case "variables": {
        const values = this.scopes()[(args as DebugProtocol.VariablesArguments).variablesReference - 1]?.values ?? {};
        return { variables: Object.entries(values).map(([name, value]) => ({ name, value, variablesReference: 0 })) };
      }
      case "evaluate":
        return this.evaluate(args as DebugProtocol.EvaluateArguments);
      case "stepIn":
        return this.move(1, () => true);
      case "next":
        return this.move(1, (position) => this.depth(position) <= depth);
      case "stepOut":
        return this.move(1, (position) => this.depth(position) < depth);
      case "stepBack":
        return this.move(-1, () => true);
      case "continue":
        return this.move(1, () => false);
      case "reverseContinue":
        return this.move(-1, () => false);
      default:
        throw new Error(`A replay cannot do "${command}".`);
    }
  }

  private step(position: number): Step {
    const step = this.finding.steps[Math.min(position, this.end - 1)];
    if (!step) throw new Error("This run has no recorded blocks.");
    return step;
  }

  /** The call at a position, then the calls that it ran under. */
  private calls(position: number): number[] {
    const chain = [];
    for (
      let call: number | null = this.step(position).call;
      call !== null;
      call = this.finding.calls[call]?.parent ?? null
    ) {
      chain.push(call);
    }
    return chain;
  }

  private depth(position: number): number {
    return this.calls(position).length;
  }

  private move(direction: 1 | -1, arrived: (position: number) => boolean): object {
    let position = this.position + direction;
    while (position > 0 && position < this.end && !arrived(position) && !this.hasBreakpoint(position))
      position += direction;
    return this.stopAt(Math.max(0, Math.min(position, this.end)));
  }

  private stopAt(position: number): object {
    this.position = position;
    const description =
      position === this.end ? "End of the run" : `Block ${this.step(position).index + 1} of ${this.finding.total}`;
    this.emit("stopped", { reason: "step", description, threadId: THREAD });
    return {};
  }

  private hasBreakpoint(position: number): boolean {
    const step = this.step(position);
    return this.breakpoints.get(fileOf(step))?.some((line) => step.line <= line && line <= step.endLine) ?? false;
  }

  private setBreakpoints({ source, breakpoints = [] }: DebugProtocol.SetBreakpointsArguments): object {
    const file = vscode.Uri.file(source.path ?? "").fsPath;
    this.breakpoints.set(
      file,
      breakpoints.map(({ line }) => line - 1),
    );
    const steps = this.finding.steps.filter((step) => fileOf(step) === file);
    const ran = (line: number) => steps.some((step) => step.line <= line && line <= step.endLine);
    return { breakpoints: breakpoints.map(({ line }) => ({ line, verified: ran(line - 1) })) };
  }

  private frames(): Frame[] {
    const past = this.finding.steps.slice(0, this.position + 1);
    const chain = this.calls(this.position);
    const frames = chain.flatMap((call): Frame[] => {
      const step = past.findLast((step) => step.call === call);
      const name = this.finding.calls[call]?.name ?? "";
      if (!step) return [];
      if (this.position === this.end) {
        return [
          {
            name,
            place: { uri: step.uri, line: step.endLine },
            scopes: { Locals: { ...step.values, ...ending(step) } },
          },
        ];
      }
      return [
        {
          name,
          place: step,
          scopes: { Locals: step.before, "After this block": { ...step.changed, ...ending(step) } },
        },
      ];
    });
    const caller = this.finding.calls[chain.at(-1) ?? 0]?.caller ?? this.finding.test;
    return caller ? [...frames, { name: "(caller)", place: caller, scopes: {} }] : frames;
  }

  private stackFrames(): DebugProtocol.StackFrame[] {
    return this.frames().map(({ name, place }, id) => {
      const source = { name: path.basename(fileOf(place)), path: fileOf(place) };
      return { id, name, source, line: place.line + 1, column: 1 };
    });
  }

  private scopes() {
    const scopes = this.frames().flatMap(({ scopes }, frame) =>
      Object.entries(scopes).map(([name, values]) => ({ frame, name, values })),
    );
    return scopes.map((scope, index) => ({ ...scope, variablesReference: index + 1, expensive: false }));
  }

  private evaluate({ expression, frameId = 0 }: DebugProtocol.EvaluateArguments): object {
    const result = new Map(Object.entries(this.frames()[frameId]?.scopes.Locals ?? {})).get(expression.trim());
    if (result === undefined)
      throw new Error("A replay knows only the recorded variables. Use Debug Live to evaluate expressions.");
    return { result, variablesReference: 0 };
  }
}
