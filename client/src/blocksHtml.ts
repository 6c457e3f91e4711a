/** The table of a recorded call's blocks. */

import { type Action, type Markup, type Part, button, html, link } from "./html";
import type { Effect, Finding, Step } from "./protocol";

/** Each names a value whose parts the user has asked for. */
export type Expanded = ReadonlySet<string>;

/** `step` says where the value was, for the question of where it came from. */
interface Shown {
  finding: Finding;
  expanded: Expanded;
  step: { recording: number; position: number; offset: number; isAfter: boolean };
}

function value(shown: Shown, name: Part, number: number, expression: string, after: Part = null): Markup {
  const { text = "", parts = [] } = shown.finding.values[number] ?? {};
  const key = JSON.stringify([shown.step, expression]);
  const isOpen = shown.expanded.has(key);
  const twisty = !!parts?.length && button(isOpen ? "▾" : "▸", { kind: "expand", key }, "link twisty", "Its parts");
  const asking: Action = { kind: "showOrigin", ...shown.step, expression };
  const origin = !expression.endsWith("…") && button("↩", asking, "link origin", "Where did this come from?");
  const inner = (isOpen ? (parts ?? []) : []).map(([label, part]) =>
    value(shown, html`<span class="name">${label.replace(/^\./, "")}</span> = `, part, expression + label),
  );
  return html`<div>${twisty}${name}${text}${after} ${origin}${isOpen && html`<div class="parts">${inner}</div>`}</div>`;
}

function effect(one: Effect, position: number, finding: Finding, expanded: Expanded): Markup {
  const { kind, label, sign, place, offset, was } = one;
  if (kind === "read" || kind === "set" || kind === "returned") {
    const step = { recording: finding.recording, position, offset, isAfter: kind !== "read" };
    const name = html`<span class="name ${kind}">${label}</span>${sign}`;
    const expression = kind === "returned" ? "(returned)" : label;
    return value({ finding, expanded, step }, name, one.value, expression, was && ` (was ${was})`);
  }
  const text = `${label}${sign}${finding.values[one.value]?.text ?? ""}`;
  return html`<div class="${kind === "raised" ? "error" : kind}">${place ? link(text, place) : text}</div>`;
}

function row(step: Step, position: number, finding: Finding, expanded: Expanded): Markup {
  const previous = finding.steps[position - 1];
  const skipped = step.index - (previous?.index ?? step.index - 1) - 1;
  const lines = step.endLine > step.line ? `${step.line + 1}–${step.endLine + 1}` : step.line + 1;
  const action: Action = { kind: "open", place: { uri: step.uri, line: step.line } };
  const live: Action = { kind: "debugLive", recording: finding.recording, position };
  return html`${skipped > 0 && html`<tr class="note"><td colspan="3">${skipped.toLocaleString("en")} blocks not recorded</td></tr>`}
    ${step.call !== previous?.call && html`<tr class="note"><td colspan="3">in <code>${finding.calls[step.call]?.text ?? ""}</code></td></tr>`}
    <tr class="step" tabindex="${previous ? -1 : 0}" data-action="${JSON.stringify(action)}">
      <td class="lines">${lines} ${button("▷", live, "link origin", "Debug live from here")}</td>
      <td><pre>${step.code}</pre></td>
      <td class="values">
        ${step.effects.map((one) => effect(one, position, finding, expanded))}
        ${step.remarks.map((remark) => html`<div class="opinion">${remark}</div>`)}
      </td>
    </tr>`;
}

export function blocks(finding: Finding, expanded: Expanded): Markup {
  const rows = finding.steps.map((step, at) => row(step, at, finding, expanded));
  return html`${rows.length > 0 && html`<div class="blocks"><table><thead><tr><th>Line</th><th>Block</th><th>What happened</th></tr></thead><tbody>${rows}</tbody></table></div>`}
    ${finding.remarks.map((remark) => html`<p class="note">${remark}</p>`)}`;
}
