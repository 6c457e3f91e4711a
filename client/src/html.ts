/** Markup for the trace view. Everything goes through `html`, which escapes whatever is not itself markup. */

import type { Place } from "./protocol";

export class Markup {
  constructor(readonly text: string) {}
}

export type Part = Markup | string | number | false | null | Part[];

export function render(part: Part): string {
  if (part instanceof Markup) return part.text;
  if (Array.isArray(part)) return part.map(render).join("");
  return part === false || part === null ? "" : String(part).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

export function html(pieces: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(pieces.map((piece, index) => piece + render(parts[index] ?? null)).join(""));
}

/** What a click on the page asks for. */
export type Action =
  | { kind: "open"; place: Place }
  | { kind: "cause"; run: number }
  | { kind: "unfold"; call: number }
  | { kind: "expand"; key: string }
  | { kind: "showOrigin"; recording: number; position: number; offset: number; isAfter: boolean; expression: string }
  | { kind: "debugLive"; recording: number; position: number }
  | { kind: "openCall"; case?: string; call?: number; place?: Place }
  | { kind: "shouldReturn"; case: string; call: number }
  | { kind: "replay"; finding: number | "opened" }
  | { kind: "applyFix"; fix: string }
  | { kind: "answer"; answer?: string }
  | { kind: "followUp" }
  | { kind: "rerun" };

/** The same, beside a preview. */
export type PreviewAction =
  | { kind: "apply" }
  | { kind: "discard" }
  | { kind: "show"; proposal: number }
  | { kind: "drop"; part: number }
  | { kind: "rename"; part: number };

export function button(label: Part, action: Action | PreviewAction, style = "", title = ""): Markup {
  return html`<button class="${style}" title="${title}" data-action="${JSON.stringify(action)}">${label}</button>`;
}

export function link(label: Part, { uri, line }: Place): Markup {
  return button(label, { kind: "open", place: { uri, line } }, "link");
}

/** The server's sentences put code between backticks. */
export function prose(text: string): Part {
  const pieces = text.split("`");
  return pieces.length % 2 === 0 ? text : pieces.map((piece, at) => (at % 2 ? html`<code>${piece}</code>` : piece));
}
