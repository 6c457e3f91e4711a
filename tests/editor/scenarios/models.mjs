import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { startScriptedModel } from "../scriptedModel.mjs";
import { PYTHON, ROOT, eventually } from "../window.mjs";

const INITIALS = `def initials(name):
    """
    >>> initials("ada king lovelace")
    'A.K.L.'
    """
`;
const BODY = `    return "".join(word[0].upper() + "." for word in name.split())\n`;
const VERDICT = "BLOCK 1: wrong. It never splits the name.";

function answer() {
  return `${VERDICT}\n\`\`\`python\ndef initials(name):\n${BODY}\`\`\``;
}

const TAGS = {
  "pyproject.toml": "",
  "matching.py": "def matches(post, tags):\n    return any(tag in post for tag in tags)\n",
  "feed.py": `from matching import matches


def feed(posts, tags):
    """
    >>> feed(["a", "b"], [])
    ['a', 'b']
    """
    return [post for post in posts if matches(post, tags)]
`,
};
const block = (file, old, now) => `${file}\n<<<<<<< SEARCH\n${old}\n=======\n${now}\n>>>>>>> REPLACE\n`;

/** It reads, then cannot tell, and then mends two files. */
function converse(prompt) {
  if (!prompt.includes("matching.py:1|")) return JSON.stringify({ name: "find_uses", input: { name: "matches" } });
  if (!prompt.includes("empty means all")) return "CAUSE: No tags match <img src=x> nothing.\nFAULT: unclear";
  return [
    "CAUSE: An empty filter should keep every post.\nFAULT: code\nTITLE: Keep all posts where there are no tags\n",
    block("matching.py", "def matches(post, tags):", "def matches(post, tags, otherwise):"),
    block("matching.py", "for tag in tags)", "for tag in tags) if tags else otherwise"),
    block("feed.py", "matches(post, tags)]", "matches(post, tags, True)]"),
  ].join("");
}

async function choose(window, ...labels) {
  await window.command("Assert & Debug: Choose Model");
  for (const label of labels) await window.pick(label);
}

async function chooseEditorModel(window, model) {
  model.reply = answer;
  await choose(window, "The editor's models", "Scripted Tiny");
  await window.notification("now uses scripted/tiny").waitFor();
}

/** The wheels are fetched once, and then stand in for a package index. */
function offerWheels(window) {
  const wheels = path.join(ROOT, ".cache/model-wheels", execFileSync(PYTHON, ["-V"], { encoding: "utf8" }).trim());
  if (!fs.existsSync(wheels)) {
    execFileSync(PYTHON, ["-m", "pip", "download", "-qq", "--only-binary", ":all:", "-d", wheels, "openai>=3,<4"]);
  }
  fs.cpSync(wheels, window.server.wheels, { recursive: true });
}

export const scenarios = {
  async "a model from vscode.lm gives opinions and a verified fix"(window, model) {
    await window.edit("initials.py", `${INITIALS}    return name\n`);
    assert.deepEqual(model.requests, []);
    await chooseEditorModel(window, model);
    await window.debug("return name");
    await window.lens(/verified.fix.*Run.again/).waitFor();
    assert.match(await window.hoverOnSquiggle(), /model's opinion: looks wrong. It never splits the name/);
    await window.command("Assert & Debug: Show Model Exchanges");
    await eventually(async () => assert.match((await window.texts(".panel .view-line")).join(), /word\[0\]\.upper/));
    await window.command("View: Toggle Panel Visibility");
    await window.codeAction("return name", /passes/);
    await window.notification("No failure in initials").waitFor();
    await window.line("name.split()").waitFor();
  },

  async "a diagnosis is read and answered, and a fix of two files is one undo step"(window, model) {
    for (const [name, text] of Object.entries(TAGS)) window.write(`feed/${name}`, text);
    window.write(".vscode/settings.json", JSON.stringify({ "assertdebug.budget": 20 }));
    await window.edit("feed/feed.py", TAGS["feed.py"]);
    await chooseEditorModel(window, model);
    model.reply = converse;
    await window.debug("return [post");
    await window.lens(/Answer.the.model/).waitFor();
    assert.match(await window.hoverOnSquiggle(), /diagnosis \(the intent is unclear\): No tags match <img src=x>/);
    await window.press("Escape");

    await window.lens(/Answer.the.model/).click();
    await window.fill("Your answer to the model", "no, empty means all");
    await window.lens(/verified.fix.*Run.again/).waitFor();
    window.write(".vscode/settings.json", "{}");
    // The first run's lens may still be there, and leads nowhere once the second has replaced it.
    await eventually(async () => {
      await window.lens("Trace").click();
      await window.traceView().getByText("An empty filter should keep every post.").waitFor({ timeout: 5000 });
    });
    await window.lens(/verified.fix.*Run.again/).waitFor();
    await window.find('.tab[aria-label*="Trace"] .codicon-close').click();
    await window.codeAction("return [post", /^Preview: Keep all posts/);
    await window.find(".monaco-diff-editor .view-line", "otherwise").waitFor();
    await eventually(async () => assert.equal((await window.texts(".multiDiffEntry .file-path")).length, 2));
    await window.traceView().getByRole("button", { name: "Apply" }).click();
    await window.notification("No failure in feed").waitFor();

    await window.click("def matches(post, tags, otherwise)");
    await window.press("Control+z");
    await window.line("def matches(post, tags):").waitFor();
    await window.find(".tab", "feed.py").click();
    await window.line("if matches(post, tags)]").waitFor();
  },

  async "Implement previews a body for a docstring, and applies it"(window, model) {
    await window.edit("unwritten.py", `${INITIALS}    ...\n`);
    await chooseEditorModel(window, model);
    await window.codeAction("def initials", /Implement with assertions/);
    await window.find(".monaco-diff-editor .view-line", "name.split()").waitFor();
    await window
      .traceView()
      .getByText(/passes 1/)
      .waitFor();
    await window.press("Enter");
    await window.find(".monaco-diff-editor").waitFor({ state: "hidden" });
    await window.line("name.split()").waitFor();
  },

  async "a model needs a name, and an address without one is sent nothing"(window, model) {
    offerWheels(window);
    await window.edit("nameless.py", `${INITIALS}    ...\n`);
    await choose(window, "Another OpenAI-compatible URL");
    await window.fill("base URL", model.url);
    await window.fill("API key", "");
    await window.pick("Type a name");
    await window.fill("The model's name", " ");
    await window.find(".quick-input-message", "A name is needed").waitFor();
    await window.fill("A name is needed", "soon-erased");
    await window.notification("now uses soon-erased").waitFor();

    const files = ["User", "Machine"].map((name) => path.join(window.server.data, name, "settings.json"));
    for (const file of files.filter((each) => fs.existsSync(each))) {
      fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("soon-erased", ""));
    }
    await window.find('.statusbar-item [aria-label*="Model: none"]').waitFor();
    model.requests.length = 0;
    await window.debug("def initials");
    await window.lens(/Run.again/).waitFor();
    assert.deepEqual(model.requests, []);
  },

  async "a URL gets its key from secret storage, and a workspace cannot redirect it"(window, model) {
    const other = await startScriptedModel();
    window.write(".vscode/settings.json", JSON.stringify({ "assertdebug.model.baseUrl": other.url }));
    offerWheels(window);
    model.reply = answer;
    await window.edit("remote.py", `${INITIALS}    ...\n`);
    await choose(window, "Another OpenAI-compatible URL");
    await window.fill("base URL", model.url);
    await window.fill("API key", "key-for-this-test");
    await window.pick("small-coder");
    await window.notification("now uses small-coder").waitFor();

    model.requests.length = 0;
    await window.codeAction("def initials", /Implement with assertions/);
    await window
      .traceView()
      .getByText(/passes 1/)
      .waitFor();
    assert.deepEqual([...new Set(model.requests.map((each) => each.authorization))], ["Bearer key-for-this-test"]);
    assert.deepEqual(other.requests, []);
    const settings = ["User", "Machine"].map((name) => path.join(window.server.data, name, "settings.json"));
    const saved = settings.filter((file) => fs.existsSync(file)).map((file) => fs.readFileSync(file, "utf8"));
    assert.match(saved.join(), /small-coder/);
    assert.doesNotMatch(saved.join(), /key-for-this-test/);
    const installed = fs.readdirSync(path.join(window.folder, ".venv"), { recursive: true });
    assert.deepEqual(
      installed.filter((name) => name.includes("openai")),
      [],
    );
  },
};
