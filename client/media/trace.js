// Runs in the trace view. The extension sends the page's body, already escaped; clicks and keys go back to it.
const editor = acquireVsCodeApi();
const main = document.querySelector("main");
let shown;

function act(event) {
  const source = event.target.closest("[data-action]");
  if (source) editor.postMessage(JSON.parse(source.dataset.action));
}

function moveFrom(row, event) {
  const rows = [...row.parentElement.querySelectorAll("tr.step")];
  const at = rows.indexOf(row);
  const next = rows[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  row.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

window.addEventListener("message", ({ data }) => {
  if (typeof data !== "string" || data === shown) return;
  const focused = document.activeElement?.dataset.action;
  const opened = new Map([...main.querySelectorAll("details")].map(({ id, open }) => [id, open]));
  const scrolled = [...main.querySelectorAll(".blocks")].map(({ scrollTop }) => scrollTop);
  main.innerHTML = shown = data;
  for (const details of main.querySelectorAll("details")) details.open = opened.get(details.id) ?? details.open;
  main.querySelectorAll(".blocks").forEach((table, at) => (table.scrollTop = scrolled[at] ?? 0));
  const actions = focused ? [...main.querySelectorAll("[data-action]")] : [];
  actions.find(({ dataset }) => dataset.action === focused)?.focus({ preventScroll: true });
});
main.addEventListener("click", act);
main.addEventListener("keydown", (event) => {
  if (!event.target.matches("tr.step")) return;
  if (event.key === "Enter") act(event);
  else moveFrom(event.target, event);
});
editor.postMessage({ kind: "ready" });
