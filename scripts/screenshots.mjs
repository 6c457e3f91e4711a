// Makes the images in docs/images from the packaged extension, in a real VS Code. The recording needs ImageMagick.
import { execFileSync } from "node:child_process";
import * as path from "node:path";
import { ROOT, STREAK, Window } from "../tests/editor/window.mjs";

const IMAGES = path.join(ROOT, "docs/images");
const window = await Window.open({
  page: { viewport: { width: 1100, height: 760 }, colorScheme: "dark" },
  settings: {
    "window.autoDetectColorScheme": true,
    "window.title": "${activeEditorShort}",
    "editor.hover.above": false,
    "window.commandCenter": false,
    "breadcrumbs.enabled": false,
    "editor.stickyScroll.enabled": false,
    "editor.occurrencesHighlight": "off",
    "assertdebug.budget": 150,
  },
});
const frames = [];

async function shoot(file) {
  await window.page.waitForTimeout(1500); // Hints and lenses are drawn a moment late.
  await window.page.screenshot({ path: file });
}

async function frame(seconds) {
  const file = path.join(window.home, `frame-${frames.length}.png`);
  await shoot(file);
  frames.push("-delay", String(seconds * 100), file);
}

/** `show` brings up what a change of theme may have closed. */
async function inBothThemes(name, show = async () => {}) {
  for (const [colorScheme, style] of Object.entries({ light: "vs", dark: "vs-dark" })) {
    await window.page.emulateMedia({ colorScheme });
    await window.find(`.monaco-workbench.${style}`).waitFor();
    await show();
    await shoot(path.join(IMAGES, `${name}-${colorScheme}.png`));
  }
  await frame(3.5);
}

/** Drags its lower edge down, as a user would to see all of it. */
async function wholeHover() {
  await window.hoverOnSquiggle();
  const { mouse } = window.page;
  const { x, y, height } = await window.find(".monaco-resizable-hover").boundingBox();
  await mouse.move(x + 20, y + 20);
  await mouse.move(x + 100, y + height - 1);
  await mouse.down();
  await mouse.move(x + 100, y + height + 40, { steps: 2 });
  await mouse.up();
  await mouse.move(x + 600, y + height / 2, { steps: 2 });
}

try {
  await window.trust();
  await window.edit("scores.py", STREAK);
  await window.press("Control+b");
  await window.contextMenu("best = streak = 0", /^Assert & Debug/, () => frame(2));
  await window.lens(/verified.fix.*Run.again/).waitFor();
  await window.line("for score in scores: → score =").waitFor();
  await frame(2.5);
  await wholeHover();
  await inBothThemes("hover", async () => {
    await window.press("Escape"); // An open hover keeps the colours of the other theme.
    await window.page.waitForTimeout(2000);
    await window.hoverOnSquiggle();
  });
  await window.press("Escape");

  await window.lens("Trace").click();
  await window.traceView().locator("tr.step").first().waitFor();
  await inBothThemes("trace");
  await window.find('.tab[aria-label*="Trace"] .codicon-close').click();

  await window.lens(/Iteration/).click();
  await window.pick("Iteration 2 of");
  await window.lens("Replay").click();
  for (let step = 0; step < 12; step++) await window.debugButton("Step Back");
  await inBothThemes("replay", () => window.find(".debug-variables .monaco-list-row", /score =\s*50/).waitFor());
  await window.debugButton("Stop");
  await window.press("Control+b");

  await window.lightBulb("return best");
  await frame(2.5);
  await window.press("Enter");
  await window.notification("No failure").waitFor();
  await frame(3);
  execFileSync("convert", ["-loop", "0", ...frames, "+dither", "-layers", "Optimize", path.join(IMAGES, "demo.gif")]);
} finally {
  await window.close();
}
