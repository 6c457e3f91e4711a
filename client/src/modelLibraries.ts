/** `openai` has compiled dependencies, so it cannot be bundled. It goes into the extension's storage on first need. */

import { existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { log, messageOf } from "./log";
import { type Python, run } from "./python";

const REQUIREMENT = "openai>=3,<4";
const installing = new Map<string, Promise<void>>();

export async function installModelLibraries(context: vscode.ExtensionContext, python: Python): Promise<string> {
  const folder = path.join(context.globalStorageUri.fsPath, `model-libraries-1-${python.tag}`);
  if (existsSync(folder)) return folder;
  if (!installing.has(folder)) {
    const title = "Installing the openai package into Assert & Debug's own storage";
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    const work = Promise.resolve(vscode.window.withProgress(options, (_, token) => install(folder, python, token)));
    installing.set(
      folder,
      work.finally(() => installing.delete(folder)),
    );
  }
  await installing.get(folder);
  return folder;
}

async function install(folder: string, python: Python, token: vscode.CancellationToken): Promise<void> {
  await fs.mkdir(path.dirname(folder), { recursive: true });
  const scratch = await fs.mkdtemp(`${folder}-partial-`);
  const target = path.join(scratch, "libraries");
  const abort = new AbortController();
  token.onCancellationRequested(() => abort.abort());
  const attempt = async (command: string, ...args: string[]) => {
    log.info([command, ...args].join(" "));
    // From a folder of our own, so that no workspace's configuration chooses the package index.
    await run(command, args, { cwd: scratch, signal: abort.signal });
  };
  const wanted = ["--quiet", "--only-binary", ":all:", "--target", target, REQUIREMENT];
  const withPip = (command: string) => attempt(command, "-I", "-m", "pip", "install", ...wanted);
  try {
    await attempt("uv", "pip", "install", "--python", python.path, ...wanted)
      .catch(() => withPip(python.path))
      .catch(async (error) => {
        if (!messageOf(error).includes("No module named pip")) throw error;
        await attempt(python.path, "-I", "-m", "venv", "with-pip");
        await withPip(
          path.join(scratch, "with-pip", process.platform === "win32" ? "Scripts/python.exe" : "bin/python"),
        );
      });
    // Another window may have got there first.
    if (!existsSync(folder)) await fs.rename(target, folder);
  } catch (error) {
    log.error(messageOf(error));
    const message =
      "The openai package could not be installed; the log says why. Check that pip can reach a package index, and try again.";
    throw new Error(message, { cause: error });
  } finally {
    await fs.rm(scratch, { recursive: true, force: true });
  }
}
