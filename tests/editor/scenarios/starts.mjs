import assert from "node:assert/strict";
import * as path from "node:path";
import { openLibrary } from "../library.mjs";
import { ROOT, eventually } from "../window.mjs";

const MARKS = `import sys


def last(marks):
    return marks[len(marks)]


marks = [int(input()), int(input())]
print(sys.argv[1], last(marks))
`;

async function expectFrames(window, ...names) {
  await eventually(async () =>
    assert.deepEqual(await window.texts(".debug-call-stack .stack-frame .label"), [...names, "BalanceTest.test_late"]),
  );
}

const TAXES = {
  "taxes/pyproject.toml": "",
  "taxes/.env": "TAX_PERCENT=20\n",
  "taxes/taxes.py": "def with_tax(price, percent):\n    return price - price * percent // 100\n",
  "taxes/conftest.py": 'def pytest_addoption(parser):\n    parser.addoption("--price", type=int)\n',
  "taxes/test_taxes.py": `import os

from taxes import with_tax


def test_tax(request):
    assert with_tax(request.config.option.price, int(os.environ["TAX_PERCENT"])) == 240


def test_none(request):
    assert with_tax(request.config.option.price, 0) == 200
`,
};

export const scenarios = {
  async "tests that need the Python extension's arguments and .env file run with them"(window) {
    for (const [name, text] of Object.entries(TAXES)) window.write(name, text);
    const settings = {
      "assertdebug.python": path.join(ROOT, ".venv/bin/python"),
      "python.testing.pytestArgs": ["taxes", "--price", "200"],
    };
    window.write(".vscode/settings.json", JSON.stringify(settings));
    try {
      await window.edit("taxes/taxes.py", TAXES["taxes/taxes.py"]);
      await window.find(`.statusbar-item [aria-label*="${settings["assertdebug.python"]}"]`).waitFor();
      await window.debug("return price");
      await window.line("returned 160").waitFor();
      await window.lens(/verified.fix.*Run.again/).waitFor();
      await window.codeAction("return price", /price \+ price/);
      await window.notification("No failure in with_tax").waitFor();
    } finally {
      window.write(".vscode/settings.json", "{}");
    }
  },

  async "a red test leads to a bug three files down, to its values and to its fix"(window) {
    await openLibrary(window);
    await window.contextMenu("loans = [", /^Debug Failing Tests/);
    await window.find(".tab.active", "fines.py").waitFor();
    await window.lens(/verified.fix.*Run.again/).waitFor();
    await window.line("cents = days_late + daily → cents = 27").waitFor();
    assert.match(await window.hoverOnSquiggle(), /test_late › balance › charge › fine/);
    await window.press("Escape");

    await window.lens("Replay").click();
    await expectFrames(window, "fine", "charge", "balance");
    await window.debugButton("Step Out");
    await expectFrames(window, "charge", "balance");
    await window.debugButton("Stop");

    await window.command("Assert & Debug: Show Trace");
    const view = window.traceView();
    await view.getByRole("button", { name: "charge#1" }).click();
    await view.locator(".opened td.values", { hasText: "days_late = 3" }).waitFor();
    await window.line('loan["allowed"] → days_late = 3').waitFor();
    await view.getByRole("button", { name: "fine fines.py:3" }).first().click();
    await window.codeAction("cents = days_late", /days_late \* daily/);
    await window.notification("No failure in test_accounts.py").waitFor();
    await window.line("cents = days_late * daily").waitFor();
  },

  async "a script that crashes is mended, and then shows its output and its calls"(window) {
    window.write("marks/pyproject.toml", "");
    await window.edit("marks/marks.py", MARKS);
    await window.contextMenu("import sys", /^Debug This Script/);
    await window.fill("Arguments", "'<b>Ada</b> L'");
    await window.fill("Standard input", "61\\n74");
    await window.lens(/verified.fix.*Run.again/).waitFor();
    assert.match(await window.hoverOnSquiggle(), /last\(marks=\[61, 74\]\) raised IndexError/);
    await window.codeAction("return marks", /len\(marks\) - 1/);
    const view = window.traceView();
    await view.locator(".output", { hasText: "<b>Ada</b> L 74" }).waitFor();
    await view.locator(".call", { hasText: "last#1(marks=[61, 74]) → 74" }).getByText("Should return").waitFor();

    await window.contextMenu("import sys", /^Debug This Script/);
    await window.find(".quick-input-widget", "Arguments").waitFor();
    assert.equal(await window.find(".quick-input-box input").inputValue(), "'<b>Ada</b> L'");
  },
};
