import * as vscode from "vscode";

export const NAME = "Assert & Debug";

export const log = vscode.window.createOutputChannel(NAME, { log: true });

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
