/** The trace view's page. Everything goes through `html`, which escapes whatever is not itself markup. */

import type { Finding, Place, Run, Step } from "./protocol";

class Markup {
  constructor(readonly text: string) {}
}

type Part = Markup | string | number | false | null | Part[];

function render(part: Part): string {
  if (part instanceof Markup) return part.text;
  if (Array.isArray(part)) return part.map(render).join("");
  return part === false || part === null ? "" : String(part).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

function html(pieces: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(pieces.map((piece, index) => piece + render(parts[index] ?? null)).join(""));
}

/** What a click on the page asks for. */
export type Action =
  | { kind: "open"; place: Place }
  | { kind: "replay"; finding: number }
  | { kind: "applyFix"; fix: string }
  | { kind: "answer"; answer?: string };

function button(label: Part, action: Action, style = ""): Markup {
  return html`<button class="${style}" data-action="${JSON.stringify(action)}">${label}</button>`;
}

function link(label: Part, { uri, line }: Place): Markup {
  return button(label, { kind: "open", place: { uri, line } }, "link");
}

function section(title: string, items: Part[]): Part {
  return items.length > 0 && html`<h2>${title}</h2><ul>${items.map((item) => html`<li>${item}</li>`)}</ul>`;
}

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

function failure(finding: Finding, index: number): Markup {
  const rows = finding.steps.map((step, at) => row(step, finding.steps[at - 1], finding));
  return html`<details ${index === 0 && "open"}>
    <summary class="${finding.severity}">${finding.message}</summary>
    <p>${link(finding.case, finding.test ?? finding.place)} ${rows.length > 0 && button("Replay", { kind: "replay", finding: index })}</p>
    ${rows.length > 0 && html`<div class="blocks"><table><thead><tr><th>Line</th><th>Block</th><th>What changed</th></tr></thead><tbody>${rows}</tbody></table></div>`}
    ${finding.remarks.map((remark) => html`<p class="note">${remark}</p>`)}
  </details>`;
}

function fix({ id, title, preferred, checks, diff }: Run["fixes"][number]): Markup {
  const kinds: Record<string, string> = { "+": "added", "-": "removed" };
  const lines = diff.split("\n").map((line) => html`<div class="${kinds[line.charAt(0)] ?? ""}">${line}</div>`);
  return html`<p>${button("Apply", { kind: "applyFix", fix: id })} <b>${title}</b> ${preferred && html`<span class="badge">preferred</span>`}</p>
    <pre>${lines}</pre><p class="note">${checks.join(" · ")}</p>`;
}

function question({ text, options }: NonNullable<Run["question"]>): Markup {
  const answers = options.map((answer) => html`${button(answer, { kind: "answer", answer })} `);
  return html`<h2>Question</h2><p>${text}</p><p>${answers}${button("Something else…", { kind: "answer" })}</p>`;
}

export function traceBody(run: Run | undefined): string {
  if (!run)
    return render(
      html`<p class="note">The code has changed since this run, or its result was cleared. Run Assert &amp; Debug again.</p>`,
    );
  const assertions = run.assertions.map(
    ({ kind, expression, broken }) =>
      html`${kind}: <code>${expression}</code> ${broken && html`<span class="error">broken</span>`}`,
  );
  return render(html`<h1>${link(run.name, run.place)} <span class="note">${run.status}</span></h1>
    ${run.findings.map(failure)}
    ${run.question && question(run.question)}
    ${section("Verified fixes", run.fixes.map(fix))}
    ${section(
      "Where the fault may be",
      run.suspects.map(
        ({ place, code, reason }) => html`${link(`line ${place.line + 1}`, place)} <code>${code}</code> ${reason}`,
      ),
    )}
    ${section("Assertions", assertions)}
    ${section("About this run", run.notes)}`);
}

export function tracePage(source: string, style: string, script: string): string {
  return render(html`<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${source}; script-src ${source}">
    <link rel="stylesheet" href="${style}"></head><body><main></main><script src="${script}"></script></body></html>`);
}
