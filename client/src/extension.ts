/** Wires the parts together. The client finds Python, starts the server and shows things; it analyses nothing. */

import * as vscode from "vscode";
import { registerActivity } from "./activity";
import { registerAgentTools } from "./agentTools";
import { registerCommands } from "./commands";
import { log, messageOf } from "./log";
import { exchanges, handleModels } from "./models";
import { Previews } from "./preview";
import type { Preview } from "./protocol";
import { onDidSelectPython } from "./python";
import { Server } from "./server";
import { registerStatus } from "./status";
import { registerTree } from "./tree";

let running: Server | undefined;

/** Work that the user did not ask for reports to the log. A command that meets the same fault shows it. */
function quietly(work: Promise<unknown>): void {
  work.catch((error) => log.error(messageOf(error)));
}

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server(context));
  const previews = new Previews(vscode.Uri.joinPath(context.extensionUri, "client/media"));
  const followPython = () => quietly(server.followPython());
  const begin = async () => {
    if (!vscode.workspace.isTrusted) return log.info("Off until this workspace is trusted.");
    // First, so that a selection made while the server starts is not missed.
    context.subscriptions.push(await onDidSelectPython(followPython));
    await server.start();
  };
  context.subscriptions.push(
    log,
    exchanges,
    registerActivity(server),
    registerAgentTools(server, context),
    registerCommands(server, context),
    previews,
    registerStatus(server),
    registerTree(server),
    server.onDidStart((started) => {
      started.client.onRequest("assertdebug/preview", (preview: Preview) => previews.show(preview));
      handleModels(started, context);
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => quietly(begin())),
    vscode.workspace.onDidChangeWorkspaceFolders(followPython),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("assertdebug.python") && followPython(),
    ),
  );
  // Menus that are not about one file are for Python projects only.
  void vscode.commands.executeCommand("setContext", "assertdebug.isActive", true);
  quietly(begin());
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
