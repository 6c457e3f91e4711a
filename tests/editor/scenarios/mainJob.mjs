import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { STREAK, eventually } from "../window.mjs";

const LEAVES_A_MARK = `import os, pathlib, time

def wait():
    """
    >>> wait()
    """
    pathlib.Path(__file__).with_suffix(".pid").write_text(str(os.getpid()))
    time.sleep(600)
`;

export const scenarios = {
  async "nothing runs in an untrusted workspace"(window) {
    await window.edit("untrusted.py", LEAVES_A_MARK);
    await window.debug("time.sleep");
    await window.notification("Trust this workspace first").waitFor();
    assert.ok(!fs.existsSync(path.join(window.folder, "untrusted.pid")));
    assert.doesNotMatch(window.log(), /The server runs on/);
  },

  async "an unsaved bug is shown, traced and mended"(window) {
    await window.edit("unsaved.py", STREAK.replace("score > passing", "score >= passing"));
    await window.click("if score >=");
    await window.press("End");
    for (let left = " passing:".length; left > 0; left--) await window.press("ArrowLeft");
    await window.press("Backspace");
    await window.debug("best = streak = 0");
    await window.failed();

    const hover = await window.hoverOnSquiggle();
    assert.match(hover, /scores=\[55, 50, 65, 20, 70\], passing=50\) returned 1, expected 3/);
    assert.match(hover, /for score in scores: +# score = 55/);
    assert.match(hover, /from debugpy/);
    await window.codeAction("return best", />=/);
    await window.notification("No failure in longest_streak").waitFor();
    await window.find(".squiggly-error").waitFor({ state: "hidden" });
    assert.match(await window.code(), /if score >= passing:/);
    assert.match(window.log(), /with .*\.venv.bin.python: failure/);

    await window.click("return best");
    await window.press("Control+z");
    await window.line("if score > passing:").waitFor();
  },

  async "Cancel ends the run and its process"(window) {
    await window.edit("slow.py", LEAVES_A_MARK);
    await window.debug("time.sleep");
    const pid = await eventually(() => {
      const text = fs.readFileSync(path.join(window.folder, "slow.pid"), "utf8");
      assert.ok(text);
      return Number(text);
    });
    const progress = window.notification("Assert & Debug: wait");
    await progress.getByRole("button", { name: "Cancel" }).click();
    await eventually(() => assert.throws(() => process.kill(pid, 0)));
    assert.equal(await window.page.locator(".squiggly-error").count(), 0);
  },

  async "results follow an edit, and no stale fix is offered or applied"(window) {
    await window.edit("stale.py", STREAK);
    await window.debug("best = streak = 0");
    await window.lens(/verified.fix.*Run.again/).waitFor();
    const before = await window.find(".squiggly-error").boundingBox();
    await window.click("best = streak = 0");
    await window.press("Home");
    await window.type("# remark");
    await window.press("Enter");
    await window.lens(/verified.before.your.edit.·.Run.again/).waitFor();
    assert.ok((await window.find(".squiggly-error").boundingBox()).y > before.y);
    assert.deepEqual(
      (await window.lightBulb("return best")).filter((title) => title.includes("passes")),
      [],
    );

    await window.press("Escape");
    await window.click("streak += 1");
    await window.press("End");
    await window.type("0");
    await window.lens(/Edited.since/).waitFor();
    await window.find(".squiggly-error").waitFor({ state: "hidden" });
    await eventually(async () => assert.doesNotMatch(await window.code(), /score = 70/));
  },

  async "a fix that was picked after the file changed is refused"(window) {
    await window.edit("raced.py", STREAK);
    await window.debug("best = streak = 0");
    await window.lens(/verified.fix.*Run.again/).waitFor();
    assert.match((await window.lightBulb("return best"))[0], />=/);
    window.write("raced.py", `${STREAK}\nOTHER = 1\n`);
    await window.line("OTHER = 1").waitFor();
    await window.press("Enter");
    await window.notification("has changed since").waitFor();
    assert.match(await window.code(), /if score > passing:/);
  },

  async "the walkthrough's example is mended offline"(window) {
    await window.command("Welcome: Open Walkthrough");
    await window.pick("Your first fix");
    await window.find(".gettingStartedContainer .monaco-button", "Open the Example").click();
    await window.line("return best").waitFor();
    await window.press("Control+Alt+Shift+d");
    await window.lens(/verified.fix.*Run.again/).waitFor();
    await window.codeAction("return best", />=/);
    await window.notification("No failure in longest_streak").waitFor();
  },
};
