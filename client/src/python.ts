/** Finds the Python that runs the server, and the one that the user has selected for a file. */

import { execFile } from "node:child_process";
import * as os from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { log, messageOf } from "./log";

export const run = promisify(execFile);

export interface Python {
  path: string;
  minor: number;
  /** Names the compiled packages that it can load. */
  tag: string;
}

interface Environments {
  getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
  resolveEnvironment(path: string): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
  onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
}

/** Of the Python Environments extension, which can select one for each project of a workspace. */
interface ProjectEnvironments {
  getEnvironment(scope?: vscode.Uri): Promise<{ execInfo?: { run: { executable: string } } } | undefined>;
  onDidChangeEnvironment: vscode.Event<unknown>;
}

const OLDEST_MINOR = 10;
const WINDOWS = process.platform === "win32";
const ON_PATH = [
  "python3",
  "python",
  ...(WINDOWS ? ["py"] : [15, 14, 13, 12, 11, 10].map((minor) => `python3.${minor}`)),
];
const DESCRIBE = `import json, sys, sysconfig
tag = sys.implementation.cache_tag + getattr(sys, "abiflags", "") + "-" + sysconfig.get_platform()
print(json.dumps({"path": sys.executable, "minor": sys.version_info[1], "tag": tag}))`;

async function exportsOf<Api>(id: string): Promise<Api | undefined> {
  try {
    return await vscode.extensions.getExtension<Api | undefined>(id)?.activate();
  } catch (error) {
    log.warn(`The extension ${id} did not start: ${messageOf(error)}`);
    return undefined;
  }
}

async function environments(): Promise<Environments | undefined> {
  return (await exportsOf<{ environments?: Environments }>("ms-python.python"))?.environments;
}

/** It exports nothing while it is switched off. */
function projectEnvironments(): Promise<Partial<ProjectEnvironments> | undefined> {
  return exportsOf("ms-python.vscode-python-envs");
}

export async function onDidSelectPython(listener: () => void): Promise<vscode.Disposable> {
  const subscriptions = [
    (await environments())?.onDidChangeActiveEnvironmentPath(listener),
    (await projectEnvironments())?.onDidChangeEnvironment?.(listener),
  ];
  return vscode.Disposable.from(...subscriptions.filter((one) => one !== undefined));
}

export async function selectedPython(resource?: vscode.Uri): Promise<string | undefined> {
  const ofTheProject = await (await projectEnvironments())?.getEnvironment?.(resource).catch(() => undefined);
  const executable = ofTheProject?.execInfo?.run.executable;
  if (executable && path.isAbsolute(executable)) return executable;
  const api = await environments();
  const active = api?.getActiveEnvironmentPath(resource).path;
  // The bare word "python" means that nothing has been selected.
  if (!api || !active || !path.isAbsolute(active)) return undefined;
  return (await api.resolveEnvironment(active))?.executable.uri?.fsPath ?? active;
}

export function configuredPython(resource?: vscode.Uri): string | undefined {
  const setting = vscode.workspace.getConfiguration("assertdebug", resource).get<string>("python");
  if (!setting) return undefined;
  const folder = (resource && vscode.workspace.getWorkspaceFolder(resource)?.uri.fsPath) ?? os.homedir();
  const expanded = setting.replaceAll("${workspaceFolder}", folder).replace(/^~(?=[/\\])/, os.homedir());
  return /[/\\]/.test(expanded) ? path.resolve(folder, expanded) : expanded;
}

async function describe(command: string): Promise<Python | undefined> {
  try {
    const { stdout } = await run(command, ["-I", "-S", "-c", DESCRIBE], { timeout: 30_000, cwd: os.homedir() });
    const python = JSON.parse(stdout) as Python;
    if (python.minor >= OLDEST_MINOR) return python;
    log.info(`${command} is older than Python 3.${OLDEST_MINOR}.`);
  } catch {
    log.debug(`${command} is not a usable Python.`);
  }
  return undefined;
}

async function projectPythons(folder?: vscode.Uri): Promise<(string | undefined)[]> {
  const inside = WINDOWS ? "Scripts/python.exe" : "bin/python";
  const own = folder ? [".venv", "venv"].map((name) => path.join(folder.fsPath, name, inside)) : [];
  return [configuredPython(folder), await selectedPython(folder), ...own];
}

/** The newest of the projects' interpreters, since the server reads only the syntax of the Python that it runs on. */
export async function serverPython(): Promise<Python> {
  const folders = vscode.workspace.workspaceFolders?.map((folder) => folder.uri) ?? [undefined];
  const commands = new Set(
    (await Promise.all(folders.map(projectPythons))).flat().filter((command) => command !== undefined),
  );
  const found = (await Promise.all([...commands].map(describe))).filter((python) => python !== undefined);
  const newest = found.sort((one, other) => other.minor - one.minor)[0];
  if (newest) return newest;
  for (const command of ON_PATH) {
    const python = await describe(command);
    if (python) return python;
  }
  throw new Error(
    `No Python 3.${OLDEST_MINOR} or newer was found. Install one, or name it in the setting assertdebug.python.`,
  );
}
