// What a user can do in the debug view.
import assert from "node:assert/strict";
import { eventually } from "./window.mjs";

export async function expectVariable(window, pattern) {
  await eventually(async () =>
    assert.match((await window.texts(".debug-variables .monaco-list-row")).join("\n"), pattern),
  );
}

/** The console's answer. The panel stays open until the session is stopped. */
export async function askConsole(window, expression) {
  await window.command("Debug Console: Focus on Debug Console View");
  await window.find('[aria-label^="Clear Console"]').click();
  await window.find(".repl-input-wrapper").click();
  await window.type(expression);
  await window.press("Enter");
  const answer = window.page.locator(".repl .evaluation-result").last();
  await answer.waitFor({ state: "attached" });
  return answer.innerText();
}

export async function stopDebugging(window) {
  await window.debugButton("Stop");
  await window.find(".debug-toolbar").waitFor({ state: "hidden" });
  if (await window.find(".part.panel").count()) await window.command("View: Toggle Panel Visibility");
}
