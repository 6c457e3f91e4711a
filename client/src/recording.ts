/** The places where a replay can stop in one recorded call: before each block, and at the end of each call. */

import type { Finding, Step } from "./protocol";

export interface Stop {
  step: Step;
  /** That of the step in the finding. */
  position: number;
  /** Whether the block has run, and with it its call. */
  isEnd: boolean;
  /** The step's call, then the calls that it ran under. */
  chain: number[];
}

export class Recording {
  readonly stops: Stop[] = [];

  /** `hasCallees` says that the blocks of the functions under its first call are recorded too. */
  constructor(
    readonly finding: Finding,
    readonly hasCallees: boolean,
  ) {
    const last = new Map(finding.steps.map((step, at) => [step.call, at]));
    const ended = new Set<number>();
    finding.steps.forEach((step, at) => {
      const chain = this.chainOf(step.call);
      this.stops.push({ step, position: at, isEnd: false, chain });
      const next = finding.steps[at + 1];
      const goingOn = next ? this.chainOf(next.call) : [];
      for (const call of chain.filter((call) => !goingOn.includes(call) && !ended.has(call))) {
        const position = last.get(call) ?? -1;
        const final = finding.steps[position];
        // A generator is left many times, and the end of a call may be in the gap of a long run.
        if (!final || final.index > step.index || (next && final.returned === null && final.raised === null)) continue;
        ended.add(call);
        this.stops.push({ step: final, position, isEnd: true, chain: this.chainOf(call) });
      }
    });
  }

  /** Where the exception that ended the run was raised, or else the end. */
  get failure(): number {
    const ends = this.stops.findLastIndex((stop) => !stop.isEnd) + 1;
    const passedOn = this.stops.findLastIndex((stop, at) => at >= ends && stop.step.raised === null);
    return Math.min(Math.max(ends, passedOn + 1), this.stops.length - 1);
  }

  at(position: number): Stop {
    const stop = this.stops[position];
    if (!stop) throw new Error("This run has no recorded blocks.");
    return stop;
  }

  /** The place in the tree of calls of the call that a stop is in. */
  numberAt(position: number): number | null {
    return this.finding.calls[this.at(position).step.call]?.number ?? null;
  }

  /** The stop that is the same moment as `position` in another recording, if it was kept. */
  find(other: Recording, position: number): number | undefined {
    const { step, isEnd } = other.at(position);
    const number = other.numberAt(position);
    const alike = (recording: Recording) =>
      [...recording.stops.keys()].filter((at) => {
        const stop = recording.at(at);
        return stop.isEnd === isEnd && stop.step.line === step.line && recording.numberAt(at) === number;
      });
    const [here, there] = [alike(this), alike(other)];
    if (here.length === there.length) return here[there.indexOf(position)];
    // A long run keeps other passes of a loop each time.
    return here.find((at) => this.localsAt(at) === other.localsAt(position));
  }

  private localsAt(position: number): string {
    const entries = Object.entries(this.at(position).step.before);
    return JSON.stringify(entries.map(([name, number]) => [name, this.finding.values[number]?.text]));
  }

  private chainOf(innermost: number): number[] {
    const chain = [];
    for (let call: number | null = innermost; call !== null; call = this.finding.calls[call]?.parent ?? null)
      chain.push(call);
    return chain;
  }
}
