// Packages the extension and tests it in a real VS Code. `npm run test:editor -- PATTERN` runs the tests that match.
// CODE_SERVER, CHROMIUM and PYTHON name those programs; micromamba installs a missing code-server. With no editor or
// browser it skips, or with CI=true fails. EDITOR_PATIENCE_SECONDS (180) is the longest wait. A failed test leaves a
// screenshot and the logs in build/editor-failures.
import { execFileSync, spawnSync } from "node:child_process";
import * as path from "node:path";
import { findBrowser, findCodeServer } from "./codeServer.mjs";

const missing = [
  ...(findCodeServer() ? [] : ["code-server (set CODE_SERVER, or put it or micromamba on the PATH)"]),
  ...(findBrowser() ? [] : ["Chromium (set CHROMIUM, or put it on the PATH)"]),
];
if (missing.length > 0) {
  const rule = "!".repeat(100);
  console.error(`${rule}\nTHE EDITOR TESTS DID NOT RUN. Missing: ${missing.join("; ")}.\n${rule}`);
  process.exit(process.env.CI === "true" ? 1 : 0);
}
execFileSync(process.execPath, [path.join(import.meta.dirname, "../../scripts/package.mjs")], { stdio: "inherit" });
const tests = path.join(import.meta.dirname, "editor.test.mjs");
process.exit(
  spawnSync(process.execPath, ["--test-reporter=spec", tests, ...process.argv.slice(2)], { stdio: "inherit" }).status ??
    1,
);
