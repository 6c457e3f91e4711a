/** Offers the server's tools to VS Code's agent. package.json declares them, for trusted workspaces alone. */

import * as vscode from "vscode";
import { NAME } from "./log";
import type { Server } from "./server";

const PREFIX = "assertdebug_";

interface Manifest {
  contributes: { languageModelTools: { name: string; displayName: string }[] };
}

export function registerAgentTools(server: Server, context: vscode.ExtensionContext): vscode.Disposable {
  // Some editors that are built on VS Code have no such API.
  if (typeof vscode.lm?.registerTool !== "function") return vscode.Disposable.from();
  const answers = vscode.window.createOutputChannel(`${NAME}: Agent`, "markdown");
  const tools = (context.extension.packageJSON as Manifest).contributes.languageModelTools.map(
    ({ name, displayName }) =>
      vscode.lm.registerTool(name, {
        prepareInvocation: () => ({ invocationMessage: displayName }),
        async invoke({ input }, token) {
          const text = await server.request<string>("agentTool", { name: name.slice(PREFIX.length), input }, token);
          answers.appendLine(`# ${displayName}\n\n${text}\n`);
          return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
        },
      }),
  );
  return vscode.Disposable.from(answers, ...tools);
}
