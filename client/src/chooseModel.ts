/** The Choose Model command. Nothing is saved until the model has answered, or the user insists. */

import * as vscode from "vscode";
import { messageOf } from "./log";
import { inert } from "./messages";
import { editorModelName, equipped, secretName } from "./models";
import type { ModelChoice, Provider } from "./protocol";
import type { Server } from "./server";

const OPTIONS = { title: "Choose Model", ignoreFocusOut: true };
const PROVIDERS: (vscode.QuickPickItem & { provider: Provider; address?: string })[] = [
  { label: "None", description: "nothing leaves this machine; traces and search still work", provider: "none" },
  { label: "The editor's models", description: "GitHub Copilot, or another extension's", provider: "editor" },
  { label: "OpenAI", provider: "openai" },
  { label: "Azure OpenAI", provider: "azure", address: "" },
  { label: "Ollama", provider: "compatible", address: "http://localhost:11434/v1" },
  { label: "LM Studio", provider: "compatible", address: "http://localhost:1234/v1" },
  { label: "Another OpenAI-compatible URL", provider: "compatible", address: "" },
];

/** Escape at any step ends the command. */
async function required<T>(answer: Thenable<T | undefined>): Promise<T> {
  const value = await answer;
  if (value === undefined) throw new vscode.CancellationError();
  return value;
}

async function ask(prompt: string, more: vscode.InputBoxOptions = {}): Promise<string> {
  return (await required(vscode.window.showInputBox({ ...OPTIONS, prompt: inert(prompt), ...more }))).trim();
}

function askName(prompt: string): Promise<string> {
  return ask(prompt, { validateInput: (text) => (text.trim() ? undefined : "A name is needed. Escape cancels") });
}

async function busy<T>(title: string, work: (token: vscode.CancellationToken) => Promise<T>): Promise<T> {
  const options = { location: vscode.ProgressLocation.Notification, title: inert(title), cancellable: true };
  return vscode.window.withProgress(options, (_, token) =>
    work(token).catch((error) => {
      throw token.isCancellationRequested ? new vscode.CancellationError() : error;
    }),
  );
}

async function editorChoice(): Promise<ModelChoice> {
  const models = await vscode.lm.selectChatModels();
  if (models.length === 0)
    throw new Error("The editor has no models. Install an extension that provides one, and sign in to it.");
  const items = models.map((model) => ({
    label: inert(model.name),
    description: inert(editorModelName(model)),
    model,
  }));
  return {
    provider: "editor",
    name: editorModelName((await required(vscode.window.showQuickPick(items, OPTIONS))).model),
  };
}

async function endpoint(provider: Provider, address: string | undefined): Promise<ModelChoice> {
  const choice: ModelChoice = { provider, name: "" };
  if (address !== undefined) {
    choice.baseUrl = await ask(
      provider === "azure" ? "The resource's endpoint" : "The base URL, which usually ends in /v1",
      {
        value: address,
        validateInput: (text) =>
          /^https?:\/\/\S+$/.test(text.trim()) ? undefined : "It starts with http:// or https://",
      },
    );
  }
  const key = await ask("The API key. Leave it empty to keep the stored one, or if the server needs none", {
    password: true,
  });
  return { ...choice, apiKey: key || undefined };
}

async function modelName(server: Server, choice: ModelChoice): Promise<string> {
  // Azure lists the models on offer, but is called by the name of a deployment.
  if (choice.provider === "azure") return askName("The name of your deployment");
  let names: string[];
  try {
    names = await busy("Asking for the list of models", (token) =>
      server.request<string[]>("listModels", choice, token),
    );
  } catch (error) {
    if (error instanceof vscode.CancellationError) throw error;
    return askName(`${messageOf(error)} Or type the model's name`);
  }
  const items = [...names.map((name) => ({ label: inert(name), name })), { label: "Type a name…", name: "" }];
  return (await required(vscode.window.showQuickPick(items, OPTIONS))).name || askName("The model's name");
}

async function testConnection(server: Server, choice: ModelChoice): Promise<void> {
  try {
    await busy(`Testing ${choice.name}`, (token) => server.request("testModel", choice, token));
  } catch (error) {
    if (error instanceof vscode.CancellationError) throw error;
    await required(vscode.window.showErrorMessage(inert(messageOf(error)), "Use It Anyway"));
  }
}

async function save(choice: ModelChoice, context: vscode.ExtensionContext): Promise<void> {
  if (choice.apiKey) await context.secrets.store(secretName(choice), choice.apiKey);
  const settings = vscode.workspace.getConfiguration("assertdebug.model");
  for (const name of ["baseUrl", "name", "provider"] as const) {
    await settings.update(name, choice[name] || undefined, vscode.ConfigurationTarget.Global);
  }
  void vscode.window.showInformationMessage(inert(`Assert & Debug now uses ${choice.name || "no model"}.`));
}

export async function chooseModel(server: Server, context: vscode.ExtensionContext): Promise<void> {
  const { provider, address } = await required(vscode.window.showQuickPick(PROVIDERS, OPTIONS));
  if (provider === "none") return save({ provider, name: "" }, context);
  const { python } = await server.start();
  const choice = await equipped(
    provider === "editor" ? await editorChoice() : await endpoint(provider, address),
    context,
    python,
  );
  choice.name ||= await modelName(server, choice);
  await testConnection(server, choice);
  await save(choice, context);
}
