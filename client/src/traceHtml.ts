/** The trace view's page. */

import { type Expanded, blocks } from "./blocksHtml";
import { calls } from "./callsHtml";
import { type Markup, type Part, button, html, link, prose, render } from "./html";
import type { Finding, Run, RunSummary } from "./protocol";

const SHOWN_SUSPECTS = 4;

function section(title: string, items: Part[]): Part {
  return items.length > 0 && html`<h2>${title}</h2><ul>${items.map((item) => html`<li>${item}</li>`)}</ul>`;
}

function failure(finding: Finding, index: number, expanded: Expanded): Markup {
  const way = finding.callers.toReversed().map(({ name, place }) => html`${link(name, place)} › `);
  return html`<details id="finding-${index}" ${index === 0 && "open"}>
    <summary class="${finding.severity}">${finding.message}</summary>
    <p>${link(finding.case, finding.test ?? finding.place)} ${finding.steps.length > 0 && button("Replay", { kind: "replay", finding: index })}</p>
    ${way.length > 0 && html`<p class="way">${way}${link(finding.calls[0]?.name ?? "here", finding.place)}</p>`}
    ${blocks(finding, expanded)}
  </details>`;
}

function suspect({ name, place, where, code, reason }: Run["suspects"][number]): Markup {
  return html`<div>${link(html`<b>${name}</b> ${where}`, place)} <code>${code}</code></div><div class="note">${prose(reason)}</div>`;
}

function suspects(all: Markup[]): Part {
  const rest = all.slice(SHOWN_SUSPECTS).map((item) => html`<li>${item}</li>`);
  return html`${section("Suspects", all.slice(0, SHOWN_SUSPECTS))}
    ${rest.length > 0 && html`<details id="suspects"><summary class="note">${rest.length} more</summary><ul>${rest}</ul></details>`}`;
}

function ending({ command, output }: NonNullable<Run["ending"]>): Markup {
  return html`<h2>Output of <code>${command}</code></h2>
    ${output ? html`<pre class="output">${output}</pre>` : html`<p class="note">It printed nothing.</p>`}`;
}

function causes(all: RunSummary[], shown: number): Part {
  const names = all.map(
    ({ run, name }, at) =>
      html`${at > 0 && " · "}${run === shown ? html`<b>${name}</b>` : button(name, { kind: "cause", run }, "link")}`,
  );
  return all.length > 1 && html`<p>${all.length} causes: ${names}</p>`;
}

function fix({ id, title, preferred, checks, diff }: Run["fixes"][number]): Markup {
  const kinds: Record<string, string> = { "+": "added", "-": "removed" };
  const lines = diff.split("\n").map((line) => html`<div class="${kinds[line.charAt(0)] ?? ""}">${line}</div>`);
  return html`<p>${button("Apply", { kind: "applyFix", fix: id })} <b>${prose(title)}</b> ${preferred && html`<span class="badge">preferred</span>`}</p>
    <pre>${lines}</pre><p class="note">${prose(checks.join(" · "))}</p>`;
}

function question({ text, options }: NonNullable<Run["question"]>): Markup {
  const answers = options.map((answer) => html`${button(answer, { kind: "answer", answer })} `);
  return html`<h2>Question</h2><p>${prose(text)}</p><p>${answers}${button("Something else…", { kind: "answer" })}</p>`;
}

function diagnosis({ label, text }: Run["diagnoses"][number]): Markup {
  return html`<p class="diagnosis"><b>${label}:</b> ${prose(text)} ${button("Answer…", { kind: "followUp" }, "link")}</p>`;
}

/** `siblings` are the results of the same start, this one among them. */
export function traceBody(run: Run | undefined, siblings: RunSummary[], expanded: Expanded): string {
  if (!run)
    return render(
      html`<p class="note">The code has changed since this run, or its result was cleared. Run Assert &amp; Debug again.</p>`,
    );
  const assertions = run.assertions.map(
    ({ kind, expression, broken }) =>
      html`${kind}: <code>${expression}</code> ${broken && html`<span class="error">broken</span>`}`,
  );
  return render(html`${causes(siblings, run.run)}
    <h1>${link(run.name, run.place)} <span class="note">${run.status} · ${button("Run again", { kind: "rerun" }, "link")}</span></h1>
    ${run.diagnoses.map(diagnosis)}
    ${run.ending && ending(run.ending)}
    ${run.findings.map((finding, at) => failure(finding, at, expanded))}
    ${run.question && question(run.question)}
    ${section("Verified fixes", run.fixes.map(fix))}
    ${suspects(run.suspects.map(suspect))}
    ${run.calls && calls(run.calls, run.opened, expanded)}
    ${section("Assertions", assertions)}
    ${section("About this run", run.notes.map(prose))}`);
}

export function tracePage(source: string, style: string, script: string): string {
  return render(html`<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${source}; script-src ${source}">
    <link rel="stylesheet" href="${style}"></head><body><main></main><script src="${script}"></script></body></html>`);
}
