// A VS Code window in a browser, and what a user can do in it.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { TIDY_KEY, findBrowser, startCodeServer } from "./codeServer.mjs";

export const ROOT = path.join(import.meta.dirname, "../..");
export const PYTHON = process.env.PYTHON ?? "python3";
export const STREAK = fs.readFileSync(path.join(ROOT, "tests/samples/scores/scores.py"), "utf8");
const PATIENCE = Number(process.env.EDITOR_PATIENCE_SECONDS ?? 180) * 1000;
const OFFLINE = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
  "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
];

/** Tries until `check` stops throwing. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(300);
    }
  }
}

export class Window {
  /** Opens an untrusted project whose virtual environment has no packages at all. */
  static async open({ extensions = [], settings = {}, page = {} } = {}) {
    const window = new Window();
    window.home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "editor-")));
    window.folder = path.join(window.home, "my projéct");
    execFileSync(PYTHON, ["-m", "venv", "--without-pip", path.join(window.folder, ".venv")]);
    window.server = await startCodeServer(window.home, path.join(ROOT, "dist/assertdebug.vsix"), extensions, settings);
    window.browser = await chromium.launch({ executablePath: findBrowser(), args: OFFLINE });
    window.page = await window.browser.newPage({ viewport: { width: 1280, height: 800 }, ...page });
    window.page.setDefaultTimeout(PATIENCE);
    await window.page.goto(`${window.server.url}/?folder=${encodeURIComponent(window.folder)}`);
    await window.find(".explorer-folders-view .monaco-list-row").waitFor();
    return window;
  }

  async close() {
    await this.browser?.close();
    await this.server?.stop();
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  /** What the extension has written to its output channel. */
  log() {
    const folder = path.join(this.server.data, "logs");
    const files = fs.readdirSync(folder, { recursive: true }).filter((name) => name.endsWith("Debug.log"));
    return files.map((name) => fs.readFileSync(path.join(folder, name), "utf8")).join("");
  }

  find(selector, hasText) {
    return this.page.locator(selector, { hasText }).filter({ visible: true }).first();
  }

  async texts(selector) {
    const texts = await this.page.locator(selector).filter({ visible: true }).allInnerTexts();
    return texts.map((text) => text.replaceAll("\u00a0", " ").replaceAll("\u200b", ""));
  }

  press(keys) {
    return this.page.keyboard.press(keys);
  }

  type(text) {
    return this.page.keyboard.insertText(text);
  }

  async pick(label) {
    await this.find(".quick-input-list .monaco-list-row", label).click();
  }

  async fill(prompt, text) {
    await this.find(".quick-input-widget", prompt).waitFor();
    await this.find(".quick-input-box input").fill(text);
    await this.press("Enter");
  }

  /** Types into the palette, and picks. Keys can get lost while focus moves, so it tries again. */
  async quickAccess(text, label) {
    const row = this.find(".quick-input-list .monaco-list-row", label);
    await eventually(async () => {
      await this.press("F1");
      await this.find(".quick-input-box input").fill(text, { timeout: 5_000 });
      await row.waitFor({ timeout: 10_000 });
    });
    await row.click();
  }

  command(title) {
    return this.quickAccess(`>${title}`, title);
  }

  async trust() {
    if (this.trusted) return;
    await this.find(".statusbar-item", "Restricted Mode").click();
    await this.find(".workspace-trust-editor .monaco-button", /^Trust$/).click();
    await this.find(".workspace-trust-editor", "You trust this folder").waitFor();
    await this.tidy();
    this.trusted = true;
  }

  write(name, text) {
    fs.mkdirSync(path.dirname(path.join(this.folder, name)), { recursive: true });
    fs.writeFileSync(path.join(this.folder, name), text);
  }

  async edit(name, text) {
    this.write(name, text);
    await this.quickAccess(path.join(this.folder, name), path.basename(name));
    await this.find(".tab.active", path.basename(name)).waitFor();
    await this.find(".editor-instance .view-line").waitFor();
  }

  /** Closes every editor without saving, and clears the notifications. */
  async tidy() {
    await this.press("Escape");
    await eventually(async () => {
      await this.press(TIDY_KEY.key);
      await this.find(".tab").waitFor({ state: "detached", timeout: 700 });
    });
  }

  /** The line of the editor that holds `code`. */
  line(code) {
    const pattern = code.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll(" ", "\\s");
    return this.find(".editor-instance .view-line", new RegExp(pattern));
  }

  /** The lines in view, top to bottom, with the values that are shown at their ends. */
  async code() {
    const lines = await this.page
      .locator(".editor-instance .view-line")
      .evaluateAll((all) => all.map((line) => [line.getBoundingClientRect().top, line.textContent]));
    const sorted = lines.sort(([one], [other]) => one - other);
    return sorted.map(([, text]) => text.replace(/\s/g, " ")).join("\n");
  }

  /** Clicks on the first word of a line. */
  async click(code, button = "left") {
    const { x, y } = await this.firstWord(code);
    await this.page.mouse.click(x, y, { button });
  }

  async firstWord(code) {
    return eventually(() =>
      this.line(code).evaluate((line) => {
        const words = line.ownerDocument.createTreeWalker(line, 4);
        while (!words.nextNode().data.trim());
        const range = line.ownerDocument.createRange();
        const start = words.currentNode.data.search(/\S/);
        range.setStart(words.currentNode, start);
        range.setEnd(words.currentNode, start + 1);
        const box = range.getBoundingClientRect();
        return { x: box.right, y: box.top + box.height / 2 };
      }),
    );
  }

  async contextMenu(code, item, beforePicking = async () => {}) {
    const entry = this.page.getByRole("menuitem", { name: item }).first();
    await eventually(async () => {
      await this.press("Escape");
      await this.click(code, "right");
      await entry.hover({ timeout: 10_000 });
    });
    await beforePicking();
    // A menu ignores clicks for a moment after it opens.
    await this.press("Enter");
  }

  debug(code) {
    return this.contextMenu(code, /^Assert & Debug/);
  }

  /** The titles in the light bulb's menu, which stays open. */
  lightBulb(code, wanted = /./) {
    return eventually(async () => {
      await this.press("Escape");
      await this.click(code);
      await this.page.waitForTimeout(400); // The editor's own request, after a click, would cancel ours.
      await this.press("Control+.");
      await this.find(".action-widget .monaco-list-row.action").waitFor({ timeout: 15_000 });
      const titles = await this.texts(".action-widget .monaco-list-row.action");
      if (!titles.some((title) => wanted.test(title))) throw new Error(`No ${wanted} among: ${titles.join(" | ")}`);
      return titles;
    });
  }

  async codeAction(code, wanted) {
    const index = (await this.lightBulb(code, wanted)).findIndex((title) => wanted.test(title));
    for (let step = 0; step < index; step++) await this.press("ArrowDown");
    await this.press("Enter");
  }

  /** The text of the hover on the first squiggle, once the trace is in it. */
  async hoverOnSquiggle() {
    return eventually(async () => {
      const { x, y, height } = await this.find(".squiggly-error, .squiggly-warning").boundingBox();
      await this.page.mouse.move(x + 600, y + 400);
      await this.page.mouse.move(x + 12, y + height / 2, { steps: 4 });
      await this.find(".monaco-hover .monaco-tokenized-source").waitFor({ timeout: 10_000 });
      return (await this.texts(".monaco-hover:not(.hidden)")).join("\n");
    });
  }

  debugButton(name) {
    return this.find(`.debug-toolbar [aria-label^="${name}"]:not(.disabled)`).click();
  }

  lens(title) {
    return this.find(".codelens-decoration a", title);
  }

  notification(text) {
    return this.find(".notification-toast", text);
  }

  /** Waits until a run has found a failure and ended. */
  failed() {
    return this.lens(/fail.*Run.again/i).waitFor();
  }

  traceView() {
    return this.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }
}
