// Builds the .vsix: the client, the server, its prompts, and the pure-Python packages that a run with no model needs.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const MOST_BYTES = 15_000_000;
const EXAMPLE = "tests/samples/scores/scores.py";
const REQUIREMENTS = "client/bundled/requirements.txt";
const BUNDLE = "dist/python";
const VSIX = "dist/assertdebug.vsix";

function copy(from, to) {
  fs.cpSync(from, to, { recursive: true, filter: (name) => path.basename(name) !== "__pycache__" });
}

/** Kept between builds, until the requirements change. */
function libraries() {
  const folder = ".cache/bundled";
  const stamp = path.join(folder, "requirements.txt");
  if (fs.existsSync(stamp) && fs.readFileSync(stamp).equals(fs.readFileSync(REQUIREMENTS))) return folder;
  fs.rmSync(folder, { recursive: true, force: true });
  const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
  const portable = "--only-binary :all: --platform any --implementation py --python-version 3.10".split(" ");
  const install = "-m pip install --quiet --disable-pip-version-check --no-deps --no-compile".split(" ");
  execFileSync(python, [...install, ...portable, "--target", folder, "-r", REQUIREMENTS], { stdio: "inherit" });
  fs.rmSync(path.join(folder, "bin"), { recursive: true, force: true });
  fs.copyFileSync(REQUIREMENTS, stamp);
  return folder;
}

process.chdir(path.join(import.meta.dirname, ".."));
fs.rmSync(BUNDLE, { recursive: true, force: true });
copy(libraries(), BUNDLE);
copy("server", BUNDLE);
for (const unused of ["bench", "cli", "mcp", "__main__.py"])
  fs.rmSync(path.join(BUNDLE, "assertdebug", unused), { recursive: true });
copy("prompts", path.join(BUNDLE, "assertdebug/llm/templates"));
copy(EXAMPLE, "dist/example.py");
await build({
  entryPoints: ["client/src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});
await createVSIX({
  packagePath: VSIX,
  readmePath: "client/README.md",
  dependencies: false,
  allowMissingRepository: true,
});
if (fs.statSync(VSIX).size > MOST_BYTES) throw new Error(`${VSIX} is over ${MOST_BYTES} bytes.`);
