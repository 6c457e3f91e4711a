// Finds code-server, which is VS Code served to a browser, and runs it in a clean profile with no package index in reach.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";

const CACHE = path.join(os.homedir(), ".cache/assertdebug-dev/code-server");
const BROWSERS = ["chromium", "chromium-browser", "google-chrome"];
const SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.tips.enabled": false,
  "workbench.reduceMotion": "on",
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "telemetry.telemetryLevel": "off",
  "security.workspace.trust.startupPrompt": "never",
  "files.autoSave": "off",
  "editor.minimap.enabled": false,
  "editor.cursorBlinking": "solid",
  "remote.autoForwardPorts": false,
  "git.enabled": false,
};

/** One key that clears the notifications and discards an editor: the palette is slow. */
export const TIDY_KEY = {
  key: "F7",
  command: "runCommands",
  args: { commands: ["notifications.clearAll", "workbench.action.revertAndCloseActiveEditor"] },
};

function onPath(name) {
  const places = (process.env.PATH ?? "").split(path.delimiter).map((folder) => path.join(folder, name));
  return places.find((place) => fs.existsSync(place));
}

/** The command that starts code-server, or undefined. */
export function findCodeServer() {
  const named = process.env.CODE_SERVER ?? onPath("code-server");
  if (named) return [named];
  const entry = path.join(CACHE, "share/code-server/out/node/entry.js");
  if (!fs.existsSync(entry) && onPath("micromamba")) {
    execFileSync("micromamba", ["create", "-qy", "-p", CACHE, "-c", "conda-forge", "code-server"], {
      stdio: "inherit",
    });
  }
  // Not conda-forge's wrapper script, which takes whichever Node is on the PATH.
  return fs.existsSync(entry) ? [path.join(CACHE, "bin/node"), entry] : undefined;
}

export function findBrowser() {
  return process.env.CHROMIUM ?? BROWSERS.map(onPath).find(Boolean);
}

/** `home` receives the profile. Its `wheels` folder is the only place from which pip can install. */
export async function startCodeServer(home, vsix, extraExtensions, settings) {
  const [command, ...first] = findCodeServer();
  const [data, extensions, wheels] = ["data", "extensions", "wheels"].map((name) => path.join(home, name));
  for (const folder of [path.join(data, "User"), extensions, wheels]) fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(data, "User/settings.json"), JSON.stringify({ ...SETTINGS, ...settings }));
  fs.writeFileSync(path.join(data, "User/keybindings.json"), JSON.stringify([TIDY_KEY]));
  for (const folder of extraExtensions)
    fs.cpSync(folder, path.join(extensions, path.basename(folder)), { recursive: true });
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: home,
    LANG: "C.UTF-8",
    EXTENSIONS_GALLERY: "{}",
    PIP_NO_INDEX: "1",
    PIP_FIND_LINKS: wheels,
    UV_OFFLINE: "1",
  };
  const profile = [...first, "--user-data-dir", data, "--extensions-dir", extensions];
  execFileSync(command, [...profile, "--install-extension", vsix], { env });
  const switches = ["telemetry", "update-check", "proxy", "getting-started-override"].map(
    (name) => `--disable-${name}`,
  );
  const child = spawn(command, [...profile, "--bind-addr", "127.0.0.1:0", "--auth", "none", ...switches], {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const kill = () => child.exitCode === null && child.signalCode === null && process.kill(-child.pid, "SIGKILL");
  process.once("exit", kill);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
  const url = await new Promise((resolve, reject) => {
    let output = "";
    child.stdout.on("data", (piece) => {
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec((output += piece));
      if (address) resolve(address[1]);
    });
    child.once("exit", () => reject(new Error(`code-server ended:\n${output}`)));
  });
  return { url, data, wheels, stop: async () => kill() && (await once(child, "exit")) };
}
