import assert from "node:assert/strict";
import { askConsole, expectVariable, stopDebugging } from "../debugView.mjs";
import { eventually } from "../window.mjs";

const FILES = {
  "pyproject.toml": "",
  "rates.py": `def rate_for(kind):
    percent = 7 if kind == "food" else 19
    return percent / 10
`,
  "orders.py": `from dataclasses import dataclass

from rates import rate_for


@dataclass
class Line:
    kind: str
    cents: int


def taxed(lines):
    total = 0
    for line in lines:
        rate = rate_for(line.kind)
        total += round(line.cents * (1 + rate))
    return total
`,
  "fixtures.py": `from orders import Line


def basket():
    return [Line("food", 100), Line("tool", 200)]
`,
  "test_orders.py": `import unittest

from fixtures import basket
from orders import taxed


class OrderTest(unittest.TestCase):
    def test_taxed(self):
        self.assertEqual(taxed(basket()), 345)
`,
};

/** Each scenario has its own folder, since a result outlives its editor. */
async function failingOrder(window, folder, changes = {}) {
  const files = { ...FILES, ...changes };
  for (const [name, text] of Object.entries(files)) window.write(`${folder}/${name}`, text);
  await window.edit(`${folder}/orders.py`, files["orders.py"]);
  await window.debug("total = 0");
  await window.failed();
}

export const scenarios = {
  async "a value is followed to its origin in another file"(window) {
    await failingOrder(window, "origin");
    await window.contextMenu("rate = rate_for", /^Where Did This Come From/);
    await window.notification(/rate comes from rates.py:3, in rate_for/).waitFor();
    await window.find(".tab.active", "rates.py").waitFor();
    await window.find(".monaco-editor .line-numbers.active-line-number", "3").waitFor();
  },

  async "a replay expands an object, evaluates a watch at each step, and follows a comment"(window) {
    await failingOrder(window, "watched");
    await window.lens("Replay").click();
    await window.find(".debug-variables .monaco-list-row", /^\s*line =/).click();
    await expectVariable(window, /kind =\s*'tool'\s+cents =\s*200/);

    await window.find(".pane-header", "Watch").hover();
    await window.find('[aria-label="Add Expression"]').click();
    await window.type("total * 2 + len(lines)");
    await window.press("Enter");
    await window.find(".debug-watch .monaco-list-row", /=\s*1502/).waitFor();
    await window.debugButton("Restart");
    await window.debugButton("Step Over");
    await window.find(".debug-watch .monaco-list-row", /len\(lines\) =\s*2$/).waitFor();
    assert.equal(await askConsole(window, "[one.cents for one in lines]"), "[100, 200]");

    await window.click("total = 0");
    await window.press("Home");
    await window.type("# remark");
    await window.press("Enter");
    await window.debugButton("Step Over");
    await window.find(".debug-call-stack .stack-frame .line-number", "16:1").waitFor();
    await eventually(async () => assert.match(await window.code(), /for line in lines:.*food.*\n[^→]*$/));
    await window.find(".pane-header", "Watch").hover();
    await window.find('[aria-label="Remove All Expressions"]').click();
    await stopDebugging(window);
  },

  async "a live session starts at a step of the replay, steps on, and prints"(window) {
    await failingOrder(window, "stepped");
    await window.lens("Replay").click();
    await expectVariable(window, /\(returned\) =\s*750/);
    await window.debugButton("Restart");
    await window.debugButton("Step Over");
    await window.debugButton("Step Over");
    await window.find(".debug-call-stack .stack-frame .line-number", "15:1").waitFor();
    await window.command("Assert & Debug: Debug Live from This Step");
    await window.find(".debug-call-stack", "test_taxed").waitFor();
    await window.find('.debug-toolbar [aria-label^="Step Back"]').waitFor({ state: "hidden" });
    await window.debugButton("Step Into");
    await window.find(".tab.active", "rates.py").waitFor();
    await window.debugButton("Step Over");
    await expectVariable(window, /percent =\s*7/);
    await eventually(async () => assert.doesNotMatch(await window.code(), /→/));
    assert.doesNotMatch((await window.texts(".debug-call-stack")).join(), /boot\.py/);
    await askConsole(window, "print('it is', percent)");
    await window.find(".repl .output", "it is 7").waitFor();
    await stopDebugging(window);
  },

  async "nothing is left of a result once its fixture is edited"(window) {
    await failingOrder(window, "fixture", { "rates.py": FILES["rates.py"].replace("/ 10", "/ 100 + 1") });
    await window.line("rate = rate_for(line.kind) →").waitFor();
    await window.edit("fixture/fixtures.py", FILES["fixtures.py"]);
    await window.click("return [Line");
    await window.press("End");
    await window.type("[:1]");
    await window.find(".tab", "orders.py").click();
    await window.lens(/Edited.since/).waitFor();
    await window.find(".squiggly-error").waitFor({ state: "hidden" });
    await eventually(async () => assert.doesNotMatch(await window.code(), /→/));
    assert.deepEqual(
      (await window.lightBulb("return total")).filter((title) => title.includes("passes")),
      [],
    );
  },
};
