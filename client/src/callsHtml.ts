/** The tree of calls, with the blocks of the one that is open under its row. */

import { type Expanded, blocks } from "./blocksHtml";
import { type Markup, type Part, button, html } from "./html";
import type { CallRow, CallTree, Finding, Texts } from "./protocol";

const LONGEST_VALUE = 60;

function value(text: string): Part {
  return text.length <= LONGEST_VALUE ? text : html`<span title="${text}">${text.slice(0, LONGEST_VALUE - 1)}…</span>`;
}

function listed(values: Texts, sign: string): Part {
  return Object.entries(values).map(
    ([name, text], at) => html`${at > 0 && ", "}<span class="name">${name}</span>${sign}${value(text)}`,
  );
}

function outcome({ returned, raised }: CallRow): Part {
  if (raised !== null) return html`<span class="error">raised ${value(raised)}</span>`;
  return returned === null ? html`<span class="note">did not return</span>` : html`<b>${value(returned)}</b>`;
}

function more(count: number, call: number): Part {
  const label = `${count.toLocaleString("en")} more call${count === 1 ? "" : "s"}…`;
  return count > 0 && html`<li>${button(label, { kind: "unfold", call }, "link")}</li>`;
}

function heading(row: CallRow, tree: CallTree): Markup {
  const { call, place } = row;
  const name = row.canOpen
    ? button(row.label, { kind: "openCall", case: tree.case, call, place }, "link", `Show its values in ${row.where}`)
    : button(row.label, { kind: "open", place }, "link plain", row.where);
  return html`<div class="call ${call === tree.shown && "shown"}"><span class="text">${name}${
    row.arguments && html`(${listed(row.arguments, "=")}) → ${outcome(row)}`
  }${Object.keys(row.changed).length > 0 && html`, and left ${listed(row.changed, " = ")}`}
    ${row.apart && html`<span class="note">in another ${row.apart}</span>`}</span>
    ${row.canState && button("Should return…", { kind: "shouldReturn", case: tree.case, call }, "link aside")}</div>`;
}

function opening(finding: Finding, expanded: Expanded): Markup {
  return html`<div class="opened">${blocks(finding, expanded)}
    <p>${button("Replay", { kind: "replay", finding: "opened" })} ${button("Close", { kind: "openCall" }, "link")}</p></div>`;
}

/** `rows` are one call and all that is under it, then the next, and so on. */
function branches(rows: CallRow[], tree: CallTree, opened: Finding | null, expanded: Expanded): Part {
  const starts = [...rows.keys()].filter((at) => rows[at]?.depth === rows[0]?.depth);
  return starts.map((start, at) => {
    const [row, ...under] = rows.slice(start, starts[at + 1]);
    if (!row) return null;
    const isOpen = opened?.case === tree.case && opened.calls[0]?.number === row.call;
    const children = html`${branches(under, tree, opened, expanded)}${more(row.more, row.call)}`;
    return html`<li>${heading(row, tree)}${isOpen && opening(opened, expanded)}${children.text && html`<ul>${children}</ul>`}</li>`;
  });
}

export function calls(tree: CallTree, opened: Finding | null, expanded: Expanded): Part {
  if (!tree.rows.some((row) => row.arguments)) return null;
  const canState = tree.rows.some((row) => row.canState);
  return html`<h2>Calls</h2>
    <p class="note">Click one to see its values.${canState && " If a result is wrong, say what it should be."}</p>
    <ul class="calls">${branches(tree.rows, tree, opened, expanded)}${more(tree.more, -1)}</ul>
    ${tree.omitted > 0 && html`<p class="note">${tree.omitted.toLocaleString("en")} further calls were not recorded.</p>`}`;
}
