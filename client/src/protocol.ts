/** What the client and the server say to each other beyond standard LSP. Lines count from 0, as in LSP. */

export interface Place {
  uri: string;
  line: number;
}

export type Values = Record<string, string>;

export interface Step extends Place {
  index: number;
  call: number;
  endLine: number;
  code: string;
  before: Values;
  values: Values;
  changed: Values;
  returned: string | null;
  raised: string | null;
  callees: { text: string; place: Place }[];
  opinion: string | null;
}

export interface Call {
  name: string;
  text: string;
  parent: number | null;
  caller: Place | null;
}

export interface Finding {
  message: string;
  severity: "error" | "warning";
  place: Place;
  case: string;
  test: Place | null;
  steps: Step[];
  calls: Call[];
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
  name: string;
  place: Place;
  status: string;
  tree: TreeNode | null;
}

export interface Run extends RunSummary {
  findings: Finding[];
  suspects: { place: Place; code: string; reason: string }[];
  assertions: { kind: string; expression: string; broken: boolean }[];
  fixes: { id: string; title: string; preferred: boolean; checks: string[]; diff: string }[];
  question: { text: string; options: string[] } | null;
  notes: string[];
}

export interface Proposal {
  title: string;
  checks: string[];
  files: { uri: string; before: string; after: string }[];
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
  messages: { role: "system" | "user" | "assistant"; content: string }[];
  timeout: number;
}

/** The answer to a request that can fail in a way that the user must hear of. */
export type Answer<T> = { value: T } | { error: string };
