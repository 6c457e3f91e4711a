/** The table of a recorded call's blocks. */

import { type Action, type Markup, html, link } from "./html";
import type { Finding, Step } from "./protocol";

function row(step: Step, previous: Step | undefined, finding: Finding): Markup {
  const skipped = step.index - (previous?.index ?? step.index - 1) - 1;
  const lines = step.endLine > step.line ? `${step.line + 1}–${step.endLine + 1}` : step.line + 1;
  const action: Action = { kind: "open", place: { uri: step.uri, line: step.line } };
  return html`${skipped > 0 && html`<tr class="note"><td colspan="3">${skipped.toLocaleString("en")} blocks not recorded</td></tr>`}
    ${step.call !== previous?.call && html`<tr class="note"><td colspan="3">in <code>${finding.calls[step.call]?.text ?? ""}</code></td></tr>`}
    <tr class="step" tabindex="${previous ? -1 : 0}" data-action="${JSON.stringify(action)}">
      <td class="lines">${lines}</td>
      <td><pre>${step.code}</pre></td>
      <td class="values">
        ${step.callees.map(({ text, place }) => html`<div>${link(text, place)}</div>`)}
        ${Object.entries(step.changed).map(([name, value]) => html`<div><span class="name">${name}</span> = ${value}</div>`)}
        ${step.returned !== null && html`<div><span class="name">returned</span> ${step.returned}</div>`}
        ${step.raised !== null && html`<div class="error">raised ${step.raised}</div>`}
        ${step.opinion !== null && html`<div class="opinion">${step.opinion}</div>`}
      </td>
    </tr>`;
}

export function blocks(finding: Finding): Markup {
  const rows = finding.steps.map((step, at) => row(step, finding.steps[at - 1], finding));
  return html`${rows.length > 0 && html`<div class="blocks"><table><thead><tr><th>Line</th><th>Block</th><th>What changed</th></tr></thead><tbody>${rows}</tbody></table></div>`}
    ${finding.remarks.map((remark) => html`<p class="note">${remark}</p>`)}`;
}
