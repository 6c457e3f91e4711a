import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";

const OLD = `def postage(grams):
    if grams >= 100:
        return 150
    return 85
`;

const TEST = `import unittest

from post import postage


class PostTest(unittest.TestCase):
    def test_letter(self):
        self.assertEqual(postage(20), 85)
`;

export const scenarios = {
  async "Check My Changes shows a difference with both traces, and saves it as a test"(window) {
    window.write("post/pyproject.toml", "");
    window.write("post/test_post.py", TEST);
    window.write("post/post.py", OLD);
    const cwd = join(window.folder, "post");
    const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    for (const words of [["init"], ["add", "."], [...identity, "commit", "-m", "first"]])
      execFileSync("git", words, { cwd, stdio: "ignore" });
    await window.edit("post/post.py", OLD.replace(">=", ">"));
    await window.command("Assert & Debug: Check My Changes");
    await window.notification("No test broke. 1 function now behaves differently").waitFor();
    const hover = await window.hoverOnSquiggle();
    assert.match(hover, /postage\(100\) returned 150 before, and now returned 85/);
    assert.match(hover, /Before:.*return 150.*Now:.*return 85/s);
    await window.press("Escape");
    await window.codeAction("if grams", /Save the new behaviour/);
    await window.line("self.assertEqual(postage(100), 85)").waitFor();
  },
};
