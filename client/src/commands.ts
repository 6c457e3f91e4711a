/** The commands. Most only fill in what the cursor points at, and pass it on to the server. */

import * as vscode from "vscode";
import { chooseModel } from "./chooseModel";
import { Debugging, type InVariables } from "./debugging";
import { log, messageOf } from "./log";
import { input, showError } from "./messages";
import { exchanges } from "./models";
import type { RunSummary } from "./protocol";
import type { Server } from "./server";
import { type Subject, placeOf, scriptOf, testItemOf, testsOf } from "./starts";
import { TraceView } from "./traceView";

const AT_CURSOR = ["addAssertions", "removeAssertions", "decompose", "implement", "restoreDismissed"];
const ON_A_RUN = [
  ...["rerun", "showSuspect", "openCall", "shouldReturn", "previewFix"],
  ...["applyFix", "answer", "saveTest", "statePrecondition", "dismiss", "acceptDifference", "saveDifference"],
];

/** What a code lens, a code action or the trace view passes for a result. */
interface OnARun {
  run: number;
  finding?: number | "opened";
  recording?: number;
  position?: number;
}

const ONE_AT_A_TIME = ["applyFix", "previewFix", "replay", "debugLive", "debugLiveHere"];
/** The walkthrough does not hear of a command that a code action runs. */
const WALKTHROUGH_STEPS = ["debug", "applyFix", "chooseModel"];

type Argument = Subject | OnARun;

function subjectOf(argument: Argument): Subject {
  return argument && "run" in argument ? undefined : argument;
}

function findingOf(argument: Argument): OnARun["finding"] {
  return argument && "run" in argument ? argument.finding : undefined;
}

/** The run that was named, or else the nearest one above the cursor, or else the latest. */
function runOf(server: Server, argument: Argument): RunSummary {
  const editor = vscode.window.activeTextEditor;
  const above = ({ place }: RunSummary) =>
    vscode.Uri.parse(place.uri).toString() === editor?.document.uri.toString() &&
    place.line <= editor.selection.active.line;
  const run =
    argument && "run" in argument
      ? server.runs.find(({ run }) => run === argument.run)
      : (server.runs
          .filter(above)
          .sort((one, other) => one.place.line - other.place.line)
          .at(-1) ?? server.runs.at(-1));
  if (!run) throw new Error("There is no result for this code as it is now. Run Assert & Debug first.");
  return run;
}

function cursor(): object {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return {};
  const { line, character } = editor.selection.active;
  return { uri: editor.document.uri.toString(), line, character };
}

/** A fresh copy, so that the fix can be tried again and again. */
async function openExample(context: vscode.ExtensionContext): Promise<void> {
  const folder = vscode.Uri.file(context.globalStorageUri.fsPath);
  const copy = vscode.Uri.joinPath(folder, "example", "example.py");
  await vscode.workspace.fs.copy(vscode.Uri.joinPath(context.extensionUri, "dist/example.py"), copy, {
    overwrite: true,
  });
  const editor = await vscode.window.showTextDocument(copy, { viewColumn: vscode.ViewColumn.Beside });
  const inside = editor.document.positionAt(editor.document.getText().indexOf("def ") + "def ".length);
  editor.selection = new vscode.Selection(inside, inside);
}

export function registerCommands(server: Server, context: vscode.ExtensionContext): vscode.Disposable {
  const debugging = new Debugging(server);
  const traceView = new TraceView(server, vscode.Uri.joinPath(context.extensionUri, "client/media"));
  const debugWith = (key: string, prompt: string, example: string) => async (argument: Argument) => {
    const place = placeOf(subjectOf(argument));
    const text = await input({ prompt, example });
    if (text) await server.execute("assertdebug.debug", { ...place, [key]: text });
  };
  const startWith = async (name: string, argument: Promise<object | undefined>) => {
    const start = await argument;
    if (start) await server.execute(`assertdebug.${name}`, start);
  };
  const picking = (name: string) => (argument: Argument) =>
    server.execute(
      `assertdebug.${name}`,
      argument && "run" in argument ? argument : { run: runOf(server, argument).run, ...cursor() },
    );
  const commands: Record<string, (argument: Argument) => unknown> = {
    debug: (argument) => {
      const subject = subjectOf(argument);
      return testItemOf(subject)
        ? startWith("debugTests", testsOf(subject))
        : server.execute("assertdebug.debug", placeOf(subject));
    },
    debugTests: (argument) => startWith("debugTests", testsOf(subjectOf(argument))),
    debugScript: (argument) => startWith("debugScript", scriptOf(subjectOf(argument), context.workspaceState)),
    checkChanges: () => {
      const near = vscode.window.activeTextEditor?.document.uri;
      return server.execute("assertdebug.checkChanges", near?.scheme === "file" ? { near: near.toString() } : {});
    },
    debugExample: debugWith("example", "A Python expression that should be true", "median([1, 2]) == 1.5"),
    debugExpecting: debugWith(
      "expect",
      "One sentence, for the model, on what the function should do",
      "It returns the middle value",
    ),
    replay: (argument) => debugging.replay(runOf(server, argument).run, findingOf(argument)),
    debugLive: (argument) => {
      const { recording, position = 0, finding = 0 }: Partial<OnARun> = argument && "run" in argument ? argument : {};
      const from = recording === undefined ? { finding: Number(finding) } : { recording, position };
      return debugging.live(runOf(server, argument), from);
    },
    debugLiveHere: () => debugging.liveFromTheReplay(),
    showTrace: (argument) => traceView.show(runOf(server, argument)),
    pickIteration: picking("pickIteration"),
    pickCall: picking("pickCall"),
    followUp: picking("followUp"),
    showOrigin: (argument) => {
      const given = argument;
      if (given && "variable" in given)
        return server.execute("assertdebug.showOrigin", debugging.originOf(given as InVariables));
      return server.execute(
        "assertdebug.showOrigin",
        given && ("run" in given || "character" in given) ? given : cursor(),
      );
    },
    evaluateAtLine: () => server.execute("assertdebug.evaluateAtLine", cursor()),
    clear: () => server.execute("assertdebug.clear", {}),
    chooseModel: () => chooseModel(server, context),
    showExchanges: () => exchanges.show(),
    showLog: () => log.show(),
    restart: () => server.restart(),
    openExample: () => openExample(context),
  };
  for (const name of AT_CURSOR)
    commands[name] = (argument) => server.execute(`assertdebug.${name}`, placeOf(subjectOf(argument)));
  for (const name of ON_A_RUN) commands[name] = (argument) => server.execute(`assertdebug.${name}`, argument ?? {});

  const underWay = new Set<string>();
  const registered = Object.entries(commands).map(([name, handler]) =>
    vscode.commands.registerCommand(`assertdebug.${name}`, async (argument: Argument) => {
      // The second click of two would act on what the first has changed.
      const click = ONE_AT_A_TIME.includes(name) ? JSON.stringify([name, argument]) : "";
      if (underWay.has(click)) return;
      if (click) underWay.add(click);
      if (WALKTHROUGH_STEPS.includes(name))
        void vscode.commands.executeCommand("setContext", `assertdebug.ran.${name}`, true);
      try {
        await handler(argument);
      } catch (error) {
        if (!(error instanceof vscode.CancellationError)) void showError(messageOf(error));
      } finally {
        underWay.delete(click);
      }
    }),
  );
  const showing = server.onDidStart(({ client }) =>
    client.onNotification("assertdebug/showTrace", ({ run }: OnARun) => {
      const summary = server.runs.find((one) => one.run === run);
      if (summary) void traceView.show(summary, true);
    }),
  );
  return vscode.Disposable.from(debugging, traceView, showing, ...registered);
}
