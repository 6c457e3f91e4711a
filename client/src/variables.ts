/** The scopes and values that a replay has handed to the debug view at its present stop. */

import type { DebugProtocol } from "@vscode/debugprotocol";
import type { Evaluated, Value, Values } from "./protocol";

/** A moment of the recording: before a step, or after it. */
export interface Moment {
  position: number;
  isAfter: boolean;
}

/** `owner` is the expression whose parts these are. Values of a caller that was not recorded have no `moment`. */
export interface Container {
  table: Value[];
  entries: [string, number][] | null;
  owner: string;
  moment?: Moment;
}

export class Variables {
  private containers: Container[] = [];

  /** `rerun` evaluates an expression whose parts were not recorded. */
  constructor(private readonly rerun: (expression: string, moment: Moment) => Promise<Evaluated>) {}

  clear(): void {
    this.containers = [];
  }

  scope(table: Value[], values: Values, moment?: Moment): number {
    return this.containers.push({ table, entries: Object.entries(values), owner: "", moment });
  }

  momentOf(reference: number): Moment | undefined {
    return this.containers[reference - 1]?.moment;
  }

  described(table: Value[], number: number, owner: string, moment?: Moment) {
    const { text = "", parts = [] } = table[number] ?? {};
    const hasParts = parts === null ? moment !== undefined : parts.length > 0;
    return { text, variablesReference: hasParts ? this.containers.push({ table, entries: parts, owner, moment }) : 0 };
  }

  async under(reference: number): Promise<DebugProtocol.Variable[]> {
    const container = this.containers[reference - 1];
    if (!container) return [];
    const { owner, moment } = container;
    if (container.entries === null && moment) {
      const { value, values } = await this.rerun(owner, moment);
      Object.assign(container, { table: values, entries: values[value]?.parts ?? [] });
    }
    return (container.entries ?? []).map(([label, number]) => {
      const evaluateName = owner + label;
      const { text, variablesReference } = this.described(container.table, number, evaluateName, moment);
      const menu = moment && label !== "…" && label !== "(raised)" ? { __vscodeVariableMenuContext: "recorded" } : {};
      return { name: label.replace(/^\./, ""), value: text, variablesReference, evaluateName, ...menu };
    });
  }
}

/** The number of a variable or of a recorded part of one, such as `self.items[0]`. */
export function lookUp(table: Value[], entries: [string, number][], expression: string): number | undefined {
  for (const [label, number] of entries) {
    if (expression === label) return number;
    const rest = expression.startsWith(label) ? expression.slice(label.length) : "";
    const found = /^[.[]/.test(rest) ? lookUp(table, table[number]?.parts ?? [], rest) : undefined;
    if (found !== undefined) return found;
  }
  return undefined;
}
