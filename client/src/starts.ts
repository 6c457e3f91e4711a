/** Works out where a run starts: from the cursor, a file, or an item of the Testing view. */

import * as path from "node:path";
import * as vscode from "vscode";
import { inert } from "./messages";
import type { Place } from "./protocol";

/** What the editor's menus, the Explorer, the Testing view or the palette pass. */
export type Subject = { uri: string } | Place | vscode.Uri | vscode.TestItem | { test?: vscode.TestItem } | undefined;

interface ScriptInput {
  arguments: string;
  input: string;
}

const SCRIPT_INPUTS = "scriptInputs.v1";
const ENDS_IN_A_REDIRECTION = /(^|\s)<\s*("[^"]+"|'[^']+'|[^\s"']+)\s*$/;

function pythonFile(document: vscode.TextDocument | undefined, otherwise: string): vscode.Uri {
  if (document?.languageId !== "python") throw new Error(otherwise);
  if (document.uri.scheme !== "file") throw new Error("This text is not in a file yet. Save it once, then run again.");
  return document.uri;
}

export function placeOf(subject: Subject): Place {
  if (subject && "line" in subject) return subject;
  const editor = vscode.window.activeTextEditor;
  const uri = pythonFile(editor?.document, "Put the cursor in a Python function first.");
  return { uri: uri.toString(), line: editor?.selection.active.line ?? 0 };
}

/** The button on a failure passes the item together with its message. */
export function testItemOf(subject: Subject): vscode.TestItem | undefined {
  if (subject && "test" in subject) return subject.test;
  return subject && "children" in subject ? subject : undefined;
}

/** Its name within its file, as pytest spells it. Ids of unittest's items have no fixed form, but their labels do. */
function memberOf(item: vscode.TestItem): string {
  const inId = /\.py::(.+)$/s.exec(item.id)?.[1];
  if (inId) return inId;
  const { parent } = item;
  if (!parent || parent.uri?.fsPath !== item.uri?.fsPath) return "";
  return [memberOf(parent), item.label].filter(Boolean).join("::");
}

/** The argument of `debugTests`, or undefined if the user backs out. */
export async function testsOf(subject: Subject): Promise<object | undefined> {
  const item = testItemOf(subject);
  if (item?.uri) {
    // A failure's button cannot tell whose test it is on, only that a Python file is in front.
    if (item.range && !item.uri.path.endsWith(".py")) throw new Error(`${item.label} is not a Python test.`);
    return { uri: item.uri.toString(), test: memberOf(item) };
  }
  if (subject && "test" in subject) throw new Error("That test is no longer in the Testing view. Run the tests again.");
  if (subject instanceof vscode.Uri) return { uri: subject.toString() };
  if (subject && ("near" in subject || ("uri" in subject && typeof subject.uri === "string"))) return subject;
  const folders = vscode.workspace.workspaceFolders ?? [];
  const document = vscode.window.activeTextEditor?.document;
  const isOurs = document && (folders.length === 0 || vscode.workspace.getWorkspaceFolder(document.uri));
  if (isOurs && document.languageId === "python" && document.uri.scheme === "file")
    return { near: document.uri.toString() };
  if (folders.length === 0) throw new Error("Open the project's folder, or one of its files, first.");
  const folder = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick();
  return folder && { near: folder.uri.toString() };
}

/** The argument of `debugScript`, or undefined if the user backs out. */
export async function scriptOf(subject: Subject, memory: vscode.Memento): Promise<object | undefined> {
  const named = subject && "uri" in subject && typeof subject.uri === "string" && vscode.Uri.parse(subject.uri);
  const file =
    subject instanceof vscode.Uri && subject.scheme === "file"
      ? subject
      : named || pythonFile(vscode.window.activeTextEditor?.document, "Open a Python script first.");
  const uri = file.toString();
  const remembered = memory.get<Record<string, ScriptInput>>(SCRIPT_INPUTS, {});
  const ask = (value: string | undefined, prompt: string, placeHolder: string) =>
    vscode.window.showInputBox({
      title: inert(`Debug ${path.basename(file.fsPath)}`),
      value,
      prompt,
      placeHolder,
      ignoreFocusOut: true,
    });

  const words = await ask(
    remembered[uri]?.arguments,
    "Arguments, quoted as in a shell. End with < FILE to give it a file as input.",
    "No arguments",
  );
  if (words === undefined) return undefined;
  const typed = ENDS_IN_A_REDIRECTION.test(words)
    ? ""
    : await ask(remembered[uri]?.input, "Standard input: what you would type. Write \\n between lines.", "No input");
  if (typed === undefined) return undefined;
  await memory.update(SCRIPT_INPUTS, { ...remembered, [uri]: { arguments: words, input: typed } });
  const text = typed.replace(/\\([\\n])/g, (_, sign) => (sign === "n" ? "\n" : "\\"));
  return { uri, arguments: words, input: text === "" || text.endsWith("\n") ? text : `${text}\n` };
}
