/** Hands the server the model that the user chose, and relays its calls to the editor's own models. */

import * as vscode from "vscode";
import { NAME, messageOf } from "./log";
import { installModelLibraries } from "./modelLibraries";
import type { Answer, Completion, Message, ModelChoice, Provider, ToolCall } from "./protocol";
import type { Python } from "./python";
import type { Running } from "./server";

export const exchanges = vscode.window.createOutputChannel(`${NAME}: Model Exchanges`);

/** These settings have machine scope, so no workspace can set them. An address without a name chooses nothing. */
export function chosenModel(): ModelChoice | undefined {
  const settings = vscode.workspace.getConfiguration("assertdebug.model");
  const provider = settings.get<Provider>("provider", "none");
  const name = settings.get("name", "").trim();
  if (provider === "none" || !name) return undefined;
  return {
    provider,
    name,
    baseUrl: settings.get<string>("baseUrl") || undefined,
    apiVersion: settings.get<string>("apiVersion") || undefined,
    contextWindow: settings.get<number | null>("contextWindow") ?? undefined,
    timeout: settings.get<number | null>("timeout") ?? undefined,
  };
}

/** A key belongs to one address: a new address never gets the old one's key. */
export function secretName({ provider, baseUrl = "" }: ModelChoice): string {
  return `key ${provider} ${baseUrl}`;
}

export function editorModelName({ vendor, id }: vscode.LanguageModelChat): string {
  return `${vendor}/${id}`;
}

async function editorModel(name: string): Promise<vscode.LanguageModelChat> {
  const [vendor, ...id] = name.split("/");
  const [model] = await vscode.lm.selectChatModels({ vendor, id: id.join("/") });
  if (!model) throw new Error(`The editor has no model ${name}. Sign in to its provider, or run Choose Model.`);
  return model;
}

/** The choice, with all that the server needs to call it. */
export async function equipped(
  choice: ModelChoice,
  context: vscode.ExtensionContext,
  python: Python,
): Promise<ModelChoice> {
  if (choice.provider === "editor") {
    return { ...choice, contextWindow: choice.contextWindow ?? (await editorModel(choice.name)).maxInputTokens };
  }
  const apiKey = choice.apiKey ?? (await context.secrets.get(secretName(choice)));
  return { ...choice, apiKey, libraries: await installModelLibraries(context, python) };
}

/** The editor's models have no system role, and take a tool's answer from the user. */
function chatMessage({ role, content, tool_calls: calls, answers }: Message): vscode.LanguageModelChatMessage {
  const text = content ? [new vscode.LanguageModelTextPart(content)] : [];
  if (role === "tool")
    return vscode.LanguageModelChatMessage.User([new vscode.LanguageModelToolResultPart(answers, text)]);
  if (role !== "assistant") return vscode.LanguageModelChatMessage.User(content);
  const parts = calls.map(
    (one) => new vscode.LanguageModelToolCallPart(one.id, one.name, JSON.parse(one.arguments) as object),
  );
  return vscode.LanguageModelChatMessage.Assistant([...text, ...parts]);
}

async function complete(
  { model, messages, tools, timeout }: Completion,
  cancelled: vscode.CancellationToken,
): Promise<{ text: string; calls: ToolCall[] }> {
  const source = new vscode.CancellationTokenSource();
  const timer = setTimeout(() => source.cancel(), timeout * 1000);
  cancelled.onCancellationRequested(() => source.cancel());
  try {
    const options = {
      justification: "To find and mend the bug in the function that you are debugging.",
      tools: tools.map(({ name, description, parameters }) => ({ name, description, inputSchema: parameters })),
    };
    const response = await (await editorModel(model)).sendRequest(messages.map(chatMessage), options, source.token);
    const reply = { text: "", calls: [] as ToolCall[] };
    for await (const part of response.stream) {
      if (part instanceof vscode.LanguageModelTextPart) reply.text += part.value;
      else if (part instanceof vscode.LanguageModelToolCallPart)
        reply.calls.push({ id: part.callId, name: part.name, arguments: JSON.stringify(part.input) });
    }
    return reply;
  } finally {
    clearTimeout(timer);
    source.dispose();
  }
}

function answered<T>(work: Promise<T>): Promise<Answer<T>> {
  return work.then(
    (value) => ({ value }),
    (error) => ({ error: messageOf(error) }),
  );
}

export function handleModels({ client, python }: Running, context: vscode.ExtensionContext): void {
  client.onRequest("assertdebug/model", (): Promise<Answer<ModelChoice | null>> => {
    const choice = chosenModel();
    return answered(choice ? equipped(choice, context, python) : Promise.resolve(null));
  });
  client.onRequest("assertdebug/complete", (params: Completion, token: vscode.CancellationToken) =>
    answered(complete(params, token)),
  );
  client.onNotification("assertdebug/exchange", ({ text }: { text: string }) => exchanges.appendLine(text));
}
