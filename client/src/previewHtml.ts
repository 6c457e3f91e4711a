/** The panel beside a preview's diff. */

import * as vscode from "vscode";
import { type Part, button, html, prose, render } from "./html";
import type { Preview, Proposal } from "./protocol";

function section(title: string, items: Part[]): Part {
  return items.length > 0 && html`<h2>${title}</h2><ul>${items.map((item) => html`<li>${item}</li>`)}</ul>`;
}

function partRow({ label, isNamed }: Proposal["parts"][number], part: number, canDrop: boolean): Part {
  const rename = isNamed && button("Rename", { kind: "rename", part }, "link", `Rename ${label}`);
  const drop = canDrop && button("Drop", { kind: "drop", part }, "link", `Drop ${label}`);
  return html`<code>${label}</code> ${rename} ${drop}`;
}

export function previewBody({ title, proposals, problem }: Preview, shown: number): string {
  const proposal = proposals[shown];
  if (!proposal) return "";
  const { checks, files, parts } = proposal;
  const others = proposals.flatMap((other, at) =>
    at === shown ? [] : [button(prose(other.title), { kind: "show", proposal: at }, "link")],
  );
  const names = files.map(({ uri }) => vscode.workspace.asRelativePath(vscode.Uri.parse(uri)));
  const rows = parts.map((one, part) => partRow(one, part, parts.length > 1));
  return render(html`<h1>${title}</h1>
    <p>${prose(proposal.title)}</p>
    ${problem !== "" && html`<p role="alert"><strong>${prose(problem)}</strong></p>`}
    <p>${button("Apply", { kind: "apply" }, "", "Enter, in the diff")} ${button("Discard", { kind: "discard" }, "", "Escape")}</p>
    ${section(parts[0]?.isNamed ? "Helpers" : "Assertions", rows)}
    ${section("Checked", checks.map(prose))} ${section("Changed files", names)} ${section("Other versions", others)}`);
}
