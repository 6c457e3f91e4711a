import assert from "node:assert/strict";
import { eventually } from "../window.mjs";

const TOTAL = `def total(prices: list[int]) -> int:
    """
    >>> total([3, 4, 5])
    12
    >>> total([7, 1])
    8
    """
    amount = 0
    for i in range(len(prices)):
        amount += prices[i]
    return amount
`;

const REPORT = `def report(lines: list[str]) -> str:
    """
    >>> report(["a,1", "b,2", "", "a,3"])
    'a: 4 (67%); b: 2 (33%)'
    """
    # Parse the rows
    rows = []
    for line in lines:
        if not line.strip():
            continue
        name, _, number = line.partition(",")
        rows.append((name.strip(), int(number)))

    # Sum by name
    totals = {}
    for name, number in rows:
        if name not in totals:
            totals[name] = 0
        totals[name] += number

    # Format the shares
    whole = sum(totals.values()) or 1
    parts = []
    for name in sorted(totals):
        share = round(100 * totals[name] / whole)
        parts.append(f"{name}: {totals[name]} ({share}%)")
    return "; ".join(parts)
`;

const TWO_BUGS = `def low(values):
    """
    >>> low([4, 1, 9]), low([7, 8]), low([5, 3])
    (1, 7, 3)
    """
    return max(values)

def mean(values):
    """
    >>> mean([2, 4]), mean([3, 6, 9])
    (3.0, 6.0)
    """
    return sum(values) * len(values)

def describe(values):
    """
    >>> describe([1, 2, 7, 6])
    '1 4.0'
    """
    return f"{low(values)} {mean(values)}"
`;

export const scenarios = {
  async "the tree shows the state of each function in bottom-up debugging"(window) {
    // The tree comes after the search, which would spend most of a long budget on this function.
    window.write(".vscode/settings.json", JSON.stringify({ "assertdebug.budget": 40 }));
    await window.command("Assert & Debug: Clear Results");
    await window.command("Explorer: Focus on Folders View");
    await window.edit("stats.py", TWO_BUGS);
    await window.debug("def describe");
    await window.find(".customview-tree .monaco-list-row", /describe\s*(failing|mended)/).waitFor();
    window.write(".vscode/settings.json", "{}");
    await window.find(".customview-tree .monaco-list-row", "mean").click();
    await window.find(".monaco-editor .line-numbers.active-line-number", /^8$/).waitFor();
    await window.command("Assert & Debug: Clear Results");
    await window.find(".customview-tree").waitFor({ state: "hidden" });
  },

  async "assertions are previewed and added, and a broken loop invariant has a hover"(window) {
    window.write("dense/pyproject.toml", '[tool.assertdebug]\nassertion-density = "dense"\n');
    await window.edit("dense/totals.py", TOTAL);
    await window.contextMenu("amount = 0", /^Add Assertions/);
    await window.find(".monaco-diff-editor .view-line", "assertdebug").waitFor();
    await window.traceView().getByTitle("Drop isinstance(prices, list)").click();
    await eventually(async () => {
      await window.traceView().getByRole("button", { name: "Apply" }).waitFor({ timeout: 1000 });
      assert.equal(await window.traceView().getByTitle("Drop isinstance(prices, list)").count(), 0);
    });
    await window.traceView().getByRole("button", { name: "Apply" }).click();
    await window.find(".monaco-diff-editor").waitFor({ state: "hidden" });
    await eventually(async () => assert.match(await window.code(), /amount \+= prices\[i\]\n {8}assert /));

    await window.click("amount += prices");
    await window.press("End");
    await window.type(" - 100");
    await window.debug("amount = 0");
    await window.lens(/fail/i).waitFor();
    const hover = await window.hoverOnSquiggle();
    assert.match(hover, /broke an assertion/);
    assert.match(hover, /amount = -97/);
    assert.doesNotMatch(hover, /i = 1/);
  },

  async "Decompose is previewed with what was checked; Escape discards it and Enter applies it"(window) {
    await window.edit("report.py", REPORT);
    for (const key of ["Escape", "Enter"]) {
      assert.equal((await window.code()).match(/^def /gm).length, 1);
      await window.contextMenu("rows = []", /^Decompose/);
      await window
        .traceView()
        .getByText(/same results, exceptions/)
        .waitFor();
      if (key === "Enter") {
        await window.traceView().getByTitle("Rename _parse_rows").click();
        await window.fill("The helper's name", "_read_rows");
        await window.traceView().getByTitle("Rename _read_rows").waitFor();
      }
      await window.find(".monaco-diff-editor .editor.modified .view-line", "_rows(lines)").click();
      await window.press(key);
      await window.find(".monaco-diff-editor").waitFor({ state: "hidden" });
      await window.line("def ").waitFor();
    }
    await eventually(async () => assert.match(await window.code(), /rows = _read_rows\(lines\)/));
  },
};
