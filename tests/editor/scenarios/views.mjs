import assert from "node:assert/strict";
import { askConsole, expectVariable, stopDebugging } from "../debugView.mjs";
import { STREAK, eventually } from "../window.mjs";

// Short enough for one line of a hover.
const HOSTILE = "<img src=x><b>i</b>[a](command:workbench.action.quickOpen)$(bug)```";

/** Each scenario has its own file: an earlier result, and the scroll position, would outlive the editor. */
async function failingStreak(window, name) {
  await window.edit(name, STREAK);
  await window.debug("best = streak = 0");
  await window.failed();
}

export const scenarios = {
  async "values follow the iteration that is picked, and a replay steps back"(window) {
    await failingStreak(window, "replayed.py");
    await window.line("for score in scores: → score = 70").waitFor();
    await window.lens(/Iteration.5.of.5/).click();
    await window.pick("Iteration 2 of 5");
    await window.line("for score in scores: → score = 50").waitFor();
    assert.doesNotMatch(await window.code(), /streak \+= 1.*streak = /);

    await window.lens("Replay").click();
    await expectVariable(window, /\(returned\) =\s*1/);
    for (const position of ["18", "12", "14"]) {
      await window.debugButton("Step Back");
      await window.find(".debug-call-stack .stack-frame .line-number", `${position}:1`).waitFor();
    }
    await expectVariable(window, /score =\s*70\s+[^]*streak =\s*0|streak =\s*0[^]*score =\s*70/);
    await window.debugButton("Reverse");
    await window.find(".debug-call-stack .stack-frame .line-number", "11:1").waitFor();
    await window.debugButton("Step Over");
    await window.debugButton("Step Over");
    await expectVariable(window, /score =\s*55/);
    await stopDebugging(window);
  },

  async "a live session stops at the failure and evaluates there"(window) {
    await failingStreak(window, "held.py");
    await window.lens(/Debug.live/).click();
    await expectVariable(window, /best =\s*1/);
    assert.equal(await askConsole(window, "sum(scores) + best"), "261");
    await stopDebugging(window);
  },

  async "the trace view works by keyboard, links to the source and applies a fix"(window) {
    await failingStreak(window, "viewed.py");
    await window.lens("Trace").click();
    const view = window.traceView();
    await view
      .getByText(/passes \d/)
      .first()
      .waitFor();
    assert.match(await view.locator("tr.step").nth(1).innerText(), /score = 55/);
    await view.locator("tr.step").first().click();
    await window.press("End");
    await window.press("Enter");
    await window.find(".monaco-editor .line-numbers.active-line-number", "19").waitFor();
    await view.getByRole("button", { name: "Apply" }).first().click();
    await view.getByText("no failure").waitFor();
    await window.line("score >= passing").waitFor();
  },

  async "a value that holds HTML or a command link stays text in every view"(window) {
    await window.edit(
      "hostile.py",
      `def echo(text):\n    for piece in [text]:\n        copy = piece\n    return copy\n`,
    );
    await window.contextMenu("return copy", /^Debug with an Example/);
    await window.fill("should be true", `echo(${JSON.stringify(HOSTILE)}) is None`);
    await window.failed();
    const markup =
      'img[src="x"], a[data-href^="command:workbench.action.quickOpen"], a[href^="command:workbench.action.quickOpen"]';
    const expectText = async (selector, text = HOSTILE) => {
      await eventually(async () => assert.ok((await window.texts(selector)).join().includes(text), selector));
      assert.equal(await window.page.locator(markup).count(), 0, selector);
    };

    await expectText(".editor-instance .view-line");
    await window.hoverOnSquiggle();
    // The hover wraps a long value at its space.
    await expectText(".monaco-hover .monaco-tokenized-source", HOSTILE.split(" ").at(-1));
    await window.press("Escape");
    await window.lens("Iteration").click();
    await expectText(".quick-input-list");
    await window.press("Escape");
    await window.lens("Replay").click();
    await expectText(".debug-variables");
    await stopDebugging(window);
    await window.lens("Trace").click();
    await window.traceView().locator("td.values", { hasText: HOSTILE }).first().waitFor();
    assert.equal(await window.traceView().locator("main img, main a, td b").count(), 0);

    await window.edit("broken.py", `raise ValueError(${JSON.stringify(HOSTILE)})\n\ndef f():\n    return 1\n`);
    await window.contextMenu("return 1", /^Debug with an Example/);
    await window.fill("should be true", "f()");
    await expectText(".notification-toast");
  },
};
