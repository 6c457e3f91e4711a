/** Plays a recorded run in the debug view, forwards and backwards, a block at a time. */

import type { DebugProtocol } from "@vscode/debugprotocol";
import * as path from "node:path";
import * as vscode from "vscode";
import { Adapter } from "./adapter";
import { log, messageOf } from "./log";
import type { Evaluated, Finding, Place, Step, Values } from "./protocol";
import { Recording } from "./recording";
import type { Server } from "./server";
import { type Moment, Variables, lookUp } from "./variables";

const THREAD = 1;

interface Frame {
  name: string;
  place: Place;
  /** The first holds what an expression sees. */
  scopes: { name: string; values: Values; moment?: Moment }[];
}

function fileOf(place: Place): string {
  return vscode.Uri.parse(place.uri).fsPath;
}

function ending(step: Step): Values {
  if (step.raised !== null) return { "(raised)": step.raised };
  return step.returned === null ? {} : { "(returned)": step.returned };
}

function changed({ before, values }: Step): Values {
  return Object.fromEntries(Object.entries(values).filter(([name, number]) => before[name] !== number));
}

export class Replay extends Adapter {
  private recording: Recording;
  private position: number;
  private isRecording = false;
  private readonly variables = new Variables((expression, moment) => this.rerun(expression, moment));
  private readonly answers = new Map<string, Promise<Evaluated>>();
  private readonly breakpoints = new Map<string, number[]>();

  constructor(
    private readonly server: Server,
    private readonly run: number,
    private readonly finding: Finding,
  ) {
    super();
    this.recording = new Recording(finding, false);
    this.position = this.recording.failure;
  }

  get here(): { recording: number; position: number } {
    return { recording: this.recording.finding.recording, position: this.recording.at(this.position).position };
  }

  momentOf(variablesReference: number): Moment | undefined {
    return this.variables.momentOf(variablesReference);
  }

  /** Comments may have moved its lines. */
  async followTheText(): Promise<void> {
    const { recording } = this;
    const finding = await this.server.request<Finding>("recording", { run: this.run, ...this.here });
    if (recording !== this.recording) return;
    const line = recording.at(this.position).step.line;
    this.recording = new Recording(finding, recording.hasCallees);
    // The editor has moved the highlight with its line, and a new stop would take the cursor from the user.
    if (this.recording.at(this.position).step.line !== line) this.emit("invalidated", { areas: ["stacks"] });
  }

  protected answer(command: string, args: unknown): unknown {
    const depth = this.depth(this.position);
    switch (command) {
      case "initialize":
        return {
          supportsStepBack: true,
          supportsConfigurationDoneRequest: true,
          supportsEvaluateForHovers: true,
          supportsRestartRequest: true,
        };
      case "launch":
        return {};
      case "disconnect":
        this.showValues({});
        return {};
      case "restart":
        return this.stopAt(0);
      case "configurationDone":
        return this.stopAt(this.position);
      case "threads":
        return { threads: [{ id: THREAD, name: this.finding.case }] };
      case "setBreakpoints":
        return this.setBreakpoints(args as DebugProtocol.SetBreakpointsArguments);
      case "stackTrace":
        return { stackFrames: this.stackFrames() };
      case "scopes":
        return { scopes: this.scopes((args as DebugProtocol.ScopesArguments).frameId) };
      case "variables":
        return this.variables
          .under((args as DebugProtocol.VariablesArguments).variablesReference)
          .then((variables) => ({ variables }));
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
    if (!isEnd && step.effects.some(({ kind }) => kind === "call") && !isRecorded && call !== null) {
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
      const finding = await this.server.request<Finding | null>("callees", {
        run: this.run,
        case: this.finding.case,
        call,
      });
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
    this.variables.clear();
    this.emit("stopped", { reason: "step", description, threadId: THREAD });
    this.showValues({ ...this.here, isEnd });
    return {};
  }

  /** Those at the ends of the lines. */
  private showValues(moment: object): void {
    if (this.server.isRunning)
      this.server.request("replayAt", { run: this.run, ...moment }).catch((error) => log.error(messageOf(error)));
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
      const { step, position } = stop;
      const [before, after] = [false, true].map((isAfter) => ({ position, isAfter }));
      const name = finding.calls[call]?.name ?? "";
      if (stop.isEnd) {
        const place = { uri: step.uri, line: step.endLine };
        return [
          { name, place, scopes: [{ name: "Locals", values: { ...step.values, ...ending(step) }, moment: after }] },
        ];
      }
      const scopes = [
        { name: "Locals", values: step.before, moment: before },
        { name: "After this block", values: { ...changed(step), ...ending(step) }, moment: after },
      ];
      const calling = finding.calls[here.chain[depth - 1] ?? -1]?.calledAt;
      return [{ name, place: calling ?? step, scopes }];
    });
    const callers = finding.callers.map(({ name, place, arguments: values }) => ({
      name,
      place,
      scopes: [{ name: "Arguments", values }],
    }));
    // With no tree of calls, all that is known is the line of the test.
    const first = finding.calls[here.chain.at(-1) ?? 0];
    const test = first?.number === null && callers.length === 0 && (first.caller ?? finding.test);
    return [...frames, ...callers, ...(test ? [{ name: "(caller)", place: test, scopes: [] }] : [])];
  }

  private stackFrames(): DebugProtocol.StackFrame[] {
    return this.frames().map(({ name, place }, id) => {
      const source = { name: path.basename(fileOf(place)), path: fileOf(place) };
      return { id, name, source, line: place.line + 1, column: 1 };
    });
  }

  private scopes(frame: number): DebugProtocol.Scope[] {
    return (this.frames()[frame]?.scopes ?? []).map(({ name, values, moment }) => {
      return {
        name,
        variablesReference: this.variables.scope(this.recording.finding.values, values, moment),
        expensive: false,
      };
    });
  }

  private async evaluate({
    expression: typed,
    frameId = 0,
    context,
  }: DebugProtocol.EvaluateArguments): Promise<object> {
    const { values: locals = {}, moment } = this.frames()[frameId]?.scopes[0] ?? {};
    const [expression, recorded] = [typed.trim(), this.recording.finding.values];
    const number = lookUp(recorded, Object.entries(locals), expression);
    let answer = { value: number ?? 0, values: recorded };
    if (number === undefined) {
      // Moving the mouse must not run the user's code.
      if (!moment || context === "hover")
        throw new Error("Only the arguments of this call were recorded. Step out to it first.");
      answer = await this.rerun(expression, moment);
    }
    const { text, variablesReference } = this.variables.described(
      answer.values,
      answer.value,
      number === undefined ? `(${expression})` : expression,
      moment,
    );
    return { result: text, variablesReference };
  }

  /** After a step is before its call's next, or else at the end of the call. */
  private rerun(expression: string, { position, isAfter }: Moment): Promise<Evaluated> {
    const { steps, recording } = this.recording.finding;
    const next = isAfter
      ? steps.findIndex((step, at) => at > position && step.call === steps[position]?.call)
      : position;
    const asked = { run: this.run, recording, expression, position: next < 0 ? position : next, isEnd: next < 0 };
    const key = JSON.stringify(asked);
    const answer = this.answers.get(key) ?? this.server.request<Evaluated>("evaluate", asked);
    this.answers.set(key, answer);
    return answer;
  }
}
