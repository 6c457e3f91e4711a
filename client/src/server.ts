/** Starts and stops the language server, and carries requests to it. */

import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { NAME, log } from "./log";
import { handleMessages, showError } from "./messages";
import type { Answer, RunSummary } from "./protocol";
import { type Python, configuredPython, selectedPython, serverPython } from "./python";

class Client extends lsp.LanguageClient {
  /** The extension registers the commands itself, so that they also answer while no server runs. */
  override registerFeature(feature: lsp.StaticFeature | lsp.DynamicFeature<unknown>): void {
    const method = "registrationType" in feature ? feature.registrationType.method : "";
    if (method !== lsp.ExecuteCommandRequest.method) super.registerFeature(feature);
  }
}

export interface Running {
  client: lsp.LanguageClient;
  python: Python;
}

const OF_THE_TEST_RUN = ["python.testing.pytestArgs", "python.testing.cwd", "python.envFile"];

async function settingsFor({ scopeUri }: lsp.ConfigurationItem): Promise<object> {
  const resource = scopeUri ? vscode.Uri.parse(scopeUri) : undefined;
  const settings = vscode.workspace.getConfiguration("assertdebug", resource);
  const everything = vscode.workspace.getConfiguration(undefined, resource);
  return {
    python: configuredPython(resource),
    selectedPython: await selectedPython(resource),
    pythonExtension: Object.fromEntries(OF_THE_TEST_RUN.map((name) => [name, everything.get(name) ?? null])),
    ...Object.fromEntries(["budget", "assertionDensity", "runOnSave"].map((name) => [name, settings.get(name)])),
  };
}

export class Server {
  /** The results that the text still bears out, oldest first. */
  runs: RunSummary[] = [];
  /** The interpreter that the last run in each file used. */
  readonly pythons = new Map<string, string>();
  private running?: Promise<Running>;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly started = new vscode.EventEmitter<Running>();
  private readonly files = vscode.workspace.createFileSystemWatcher("**/*.py");
  readonly onDidChangeRuns = this.changed.event;
  readonly onDidStart = this.started.event;

  constructor(private readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(this.changed, this.started, this.files);
  }

  get isRunning(): boolean {
    return this.running !== undefined;
  }

  async start(): Promise<Running> {
    if (!vscode.workspace.isTrusted) {
      throw new Error(
        `${NAME} runs the project's code, so it does nothing in Restricted Mode. Trust this workspace first.`,
      );
    }
    this.running ??= this.launch();
    try {
      return await this.running;
    } catch (error) {
      this.running = undefined;
      throw error;
    }
  }

  async stop(): Promise<void> {
    const running = this.running;
    this.running = undefined;
    this.setRuns([]);
    await running?.then(({ client }) => client.dispose(10_000)).catch(() => undefined);
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  /** Restarts only if another interpreter should now run the server. */
  async followPython(): Promise<void> {
    this.pythons.clear();
    this.changed.fire();
    const running = await this.running;
    if (running && running.python.minor < (await serverPython()).minor) await this.restart();
  }

  async request<T>(method: string, params: object, token?: vscode.CancellationToken): Promise<T> {
    const { client } = await this.start();
    const name = `assertdebug/${method}`;
    const answer = await (token
      ? client.sendRequest<Answer<T>>(name, params, token)
      : client.sendRequest<Answer<T>>(name, params));
    if ("error" in answer) throw new Error(answer.error);
    return answer.value;
  }

  async execute(command: string, argument: object): Promise<unknown> {
    return (await this.start()).client.sendRequest(lsp.ExecuteCommandRequest.type, { command, arguments: [argument] });
  }

  private async launch(): Promise<Running> {
    const python = await serverPython();
    log.info(`The server runs on ${python.path} (Python 3.${python.minor}).`);
    // -I and -S keep the project's packages from shadowing the bundled ones.
    const args = ["-I", "-S", this.context.asAbsolutePath("client/bundled/serve.py")];
    const client = new Client(
      "assertdebug",
      NAME,
      { command: python.path, args },
      {
        documentSelector: [{ scheme: "file", language: "python" }],
        outputChannel: log,
        synchronize: { fileEvents: this.files },
        initializationOptions: { extension: true, storage: this.context.globalStorageUri.fsPath },
        middleware: { workspace: { configuration: ({ items }) => Promise.all(items.map(settingsFor)) } },
        errorHandler: { error: () => ({ action: lsp.ErrorAction.Continue }), closed: () => this.crashed() },
      },
    );
    await client.start();
    handleMessages(client);
    client.onNotification("assertdebug/runs", ({ runs }: { runs: RunSummary[] }) => this.setRuns(runs));
    client.onNotification("assertdebug/python", ({ uri, python }: { uri: string; python: string }) => {
      this.pythons.set(vscode.Uri.parse(uri).toString(), python);
      this.changed.fire();
    });
    this.started.fire({ client, python });
    return { client, python };
  }

  private crashed(): lsp.CloseHandlerResult {
    this.running = undefined;
    this.setRuns([]);
    void showError(`The ${NAME} server stopped. The next command starts it again.`);
    return { action: lsp.CloseAction.DoNotRestart, handled: true };
  }

  private setRuns(runs: RunSummary[]): void {
    this.runs = runs;
    void vscode.commands.executeCommand("setContext", "assertdebug.hasResult", runs.length > 0);
    this.changed.fire();
  }
}
