/** Plays a recorded run in the debug view, forwards and backwards, a block at a time. */

import type { DebugProtocol } from "@vscode/debugprotocol";
import * as path from "node:path";
import * as vscode from "vscode";
import { Adapter } from "./adapter";
import type { Finding, Place, Step, Values } from "./protocol";
import { Recording } from "./recording";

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

/** Records a call of the tree with all that runs under it. null if the user cancels. */
export type Recorder = (call: number) => Promise<Finding | null>;

export class Replay extends Adapter {
  private recording: Recording;
  private position: number;
  private isRecording = false;
  private readonly breakpoints = new Map<string, number[]>();

  constructor(
    private readonly finding: Finding,
    private readonly record: Recorder,
  ) {
    super();
    this.recording = new Recording(finding, false);
    this.position = this.recording.failure;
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
        return this.stopAt(this.position);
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
        return this.stepIn();
      case "next":
        return this.isAtTheEnd ? this.leave() : this.move(1, (position) => this.depth(position) <= depth);
      case "stepOut":
        return depth === 1 ? this.leave() : this.move(1, (position) => this.depth(position) < depth);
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

  private get last(): number {
    return this.recording.stops.length - 1;
  }

  private get isAtTheEnd(): boolean {
    return this.position === this.last;
  }

  private depth(position: number): number {
    return this.recording.at(position).chain.length;
  }

  private async stepIn(): Promise<object> {
    if (this.isAtTheEnd) return this.leave();
    const { recording, position } = this;
    const { step, isEnd } = recording.at(position);
    const call = recording.numberAt(position);
    const isRecorded = this.depth(position + 1) > this.depth(position) || (recording.hasCallees && step.call === 0);
    if (!isEnd && step.callees.length > 0 && !isRecorded && call !== null) {
      const deeper = await this.recorded(call);
      if (!deeper) return this.stopAt(this.position);
      const same = deeper.find(recording, position);
      if (same === undefined)
        throw new Error("This part of a long run is not kept with its callees. Open the call from Trace instead.");
      [this.recording, this.position] = [deeper, same];
    }
    return this.move(1, () => true);
  }

  /** Goes on in the caller of the outermost call that is recorded. */
  private async leave(): Promise<object> {
    const caller = this.recording.finding.callers[0]?.number ?? null;
    if (caller === null) return this.move(1, () => false);
    const inner = this.recording.numberAt(this.last);
    const outer = await this.recorded(caller);
    if (!outer) return this.stopAt(this.position);
    const left = outer.stops.findLastIndex((_, at) => outer.numberAt(at) === inner);
    this.recording = outer;
    // A long run may not have kept that part.
    if (left < 0) return this.stopAt(this.last);
    this.position = left;
    return this.move(1, (position) => this.depth(position) === 1);
  }

  private async recorded(call: number): Promise<Recording | undefined> {
    if (this.isRecording) return undefined;
    this.isRecording = true;
    try {
      const finding = await this.record(call);
      return finding?.steps.length ? new Recording(finding, true) : undefined;
    } finally {
      this.isRecording = false;
    }
  }

  private move(direction: 1 | -1, arrived: (position: number) => boolean): object {
    let position = this.position + direction;
    while (position > 0 && position < this.last && !arrived(position) && !this.hasBreakpoint(position))
      position += direction;
    return this.stopAt(Math.max(0, Math.min(position, this.last)));
  }

  private stopAt(position: number): object {
    this.position = position;
    const { finding } = this.recording;
    const { step, isEnd } = this.recording.at(position);
    const description = isEnd
      ? `End of ${finding.calls[step.call]?.name}`
      : `Block ${step.index + 1} of ${finding.total}`;
    this.emit("stopped", { reason: "step", description, threadId: THREAD });
    return {};
  }

  private hasBreakpoint(position: number): boolean {
    const { step, isEnd } = this.recording.at(position);
    const lines = isEnd ? [] : (this.breakpoints.get(fileOf(step)) ?? []);
    return lines.some((line) => step.line <= line && line <= step.endLine);
  }

  private setBreakpoints({ source, breakpoints = [] }: DebugProtocol.SetBreakpointsArguments): object {
    const file = vscode.Uri.file(source.path ?? "").fsPath;
    this.breakpoints.set(
      file,
      breakpoints.map(({ line }) => line - 1),
    );
    const steps = this.recording.finding.steps.filter((step) => fileOf(step) === file);
    const ran = (line: number) => steps.some((step) => step.line <= line && line <= step.endLine);
    return { breakpoints: breakpoints.map(({ line }) => ({ line, verified: ran(line - 1) })) };
  }

  private frames(): Frame[] {
    const { finding, stops } = this.recording;
    const here = this.recording.at(this.position);
    const past = stops.slice(0, this.position + 1);
    const frames = here.chain.flatMap((call, depth): Frame[] => {
      const stop = past.findLast(({ step }) => step.call === call);
      if (!stop) return [];
      const { step } = stop;
      const name = finding.calls[call]?.name ?? "";
      if (stop.isEnd) {
        const place = { uri: step.uri, line: step.endLine };
        return [{ name, place, scopes: { Locals: { ...step.values, ...ending(step) } } }];
      }
      const scopes = { Locals: step.before, "After this block": { ...step.changed, ...ending(step) } };
      const calling = finding.calls[here.chain[depth - 1] ?? -1]?.calledAt;
      return [{ name, place: calling ?? step, scopes }];
    });
    const callers = finding.callers.map(({ name, place, arguments: values }) => ({
      name,
      place,
      scopes: { Arguments: values },
    }));
    // With no tree of calls, all that is known is the line of the test.
    const first = finding.calls[here.chain.at(-1) ?? 0];
    const test = first?.number === null && callers.length === 0 && (first.caller ?? finding.test);
    return [...frames, ...callers, ...(test ? [{ name: "(caller)", place: test, scopes: {} }] : [])];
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
    const scopes = this.frames()[frameId]?.scopes;
    const result = new Map(Object.entries(scopes?.Locals ?? scopes?.Arguments ?? {})).get(expression.trim());
    if (result === undefined)
      throw new Error("A replay knows only the recorded variables. Use Debug Live to evaluate expressions.");
    return { result, variablesReference: 0 };
  }
}
