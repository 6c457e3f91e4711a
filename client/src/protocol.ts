/** What the client and the server say to each other beyond standard LSP. Lines count from 0, as in LSP. */

export interface Place {
  uri: string;
  line: number;
}

/** `parts` is null if it has some that were not recorded. Each has its label, and its number in the same table. */
export interface Value {
  text: string;
  parts: [string, number][] | null;
}

/** Numbers in a table of values. */
export type Values = Record<string, number>;
export type Texts = Record<string, string>;

export interface Evaluated {
  value: number;
  values: Value[];
}

/** Something that a line did. `offset` counts lines from its step's first, and `place` is a callee's. */
export interface Effect {
  kind: "read" | "set" | "test" | "call" | "returned" | "raised" | "remark";
  label: string;
  sign: string;
  value: number;
  was: string;
  offset: number;
  place: Place | null;
}

export interface Step extends Place {
  index: number;
  call: number;
  endLine: number;
  code: string;
  before: Values;
  values: Values;
  returned: number | null;
  raised: number | null;
  effects: Effect[];
  remarks: string[];
}

export interface Call {
  name: string;
  text: string;
  parent: number | null;
  caller: Place | null;
  /** The line of its parent that made it, where the tree of calls says. */
  calledAt: Place | null;
  /** Its place in the tree of calls, if it can be recorded again. */
  number: number | null;
}

/** A call that the recorded one ran under. `place` is the line that it had come to. */
export interface Caller {
  name: string;
  place: Place;
  arguments: Values;
  number: number | null;
}

export interface CallRow {
  call: number;
  depth: number;
  label: string;
  place: Place;
  where: string;
  /** null for the top level of a file. */
  arguments: Texts | null;
  returned: string | null;
  raised: string | null;
  changed: Texts;
  apart: "thread" | "process" | null;
  canOpen: boolean;
  /** Whether the user can say what it should have returned. */
  canState: boolean;
  /** How many of its own calls have no row. */
  more: number;
}

export interface CallTree {
  case: string;
  rows: CallRow[];
  shown: number | null;
  more: number;
  omitted: number;
}

export interface Finding {
  /** The number by which the server knows it. */
  recording: number;
  message: string;
  severity: "error" | "warning" | "note";
  place: Place;
  case: string;
  test: Place | null;
  steps: Step[];
  calls: Call[];
  /** The nearest first. */
  callers: Caller[];
  values: Value[];
  total: number;
  remarks: string[];
}

export interface TreeNode {
  name: string;
  place: Place;
  state: "unchecked" | "sound" | "failing" | "mended";
  children: TreeNode[];
}

export interface RunSummary {
  run: number;
  /** The same for all the causes of one start, and when it is run again. */
  start: string;
  name: string;
  place: Place;
  status: string;
  /** Counts the edits of all open files. */
  edits: number;
  tree: TreeNode | null;
}

export interface Run extends RunSummary {
  findings: Finding[];
  ending: { command: string; output: string } | null;
  suspects: { place: Place; name: string; where: string; code: string; reason: string }[];
  calls: CallTree | null;
  opened: Finding | null;
  assertions: { kind: string; expression: string; broken: boolean }[];
  fixes: { id: string; title: string; preferred: boolean; checks: string[]; diff: string }[];
  question: { text: string; options: string[] } | null;
  diagnoses: { label: string; text: string }[];
  notes: string[];
}

export interface Proposal {
  title: string;
  checks: string[];
  files: { uri: string; before: string; after: string }[];
  /** What can be dropped alone: assertions, or helpers, which can be renamed too. */
  parts: { label: string; isNamed: boolean }[];
}

export interface Preview {
  title: string;
  proposals: Proposal[];
  problem: string;
}

/** With a part, it asks for the proposal again: without that part, or with its new name. */
export interface PreviewAnswer {
  proposal: number;
  part?: number;
  name?: string;
}

export interface Choice {
  label: string;
  detail: string;
}

export type Provider = "none" | "editor" | "openai" | "azure" | "compatible";

export interface ModelChoice {
  provider: Provider;
  name: string;
  baseUrl?: string;
  apiKey?: string;
  apiVersion?: string;
  contextWindow?: number;
  timeout?: number;
  /** The folder that holds the `openai` package. */
  libraries?: string;
}

export interface Completion {
  model: string;
  messages: Message[];
  tools: { name: string; description: string; parameters: object }[];
  timeout: number;
}

/** `arguments` is JSON. */
export interface ToolCall {
  id: string;
  name: string;
  arguments: string;
}

/** A tool's message `answers` the call with that id. */
export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
  tool_calls: ToolCall[];
  answers: string;
}

/** The answer to a request that can fail in a way that the user must hear of. */
export type Answer<T> = { value: T } | { error: string };
