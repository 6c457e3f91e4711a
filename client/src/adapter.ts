/** The part that the replay and the live session share: a debug adapter inside the extension. */

import type { DebugProtocol } from "@vscode/debugprotocol";
import * as vscode from "vscode";
import { messageOf } from "./log";
import { inert } from "./messages";

export abstract class Adapter implements vscode.DebugAdapter {
  private readonly sent = new vscode.EventEmitter<vscode.DebugProtocolMessage>();
  private sequence = 0;
  readonly onDidSendMessage = this.sent.event;

  /** The body of the response. */
  protected abstract answer(command: string, args: unknown): unknown;

  handleMessage(message: vscode.DebugProtocolMessage): void {
    void this.respond(message as DebugProtocol.Request);
  }

  /** Sent after the response to the request in hand, which is the order that VS Code needs. */
  emit(event: string, body: object = {}): void {
    setImmediate(() => this.send({ type: "event", event, body }));
  }

  dispose(): void {
    this.sent.dispose();
  }

  private async respond({ seq, command, arguments: args }: DebugProtocol.Request): Promise<void> {
    const response = { type: "response", request_seq: seq, command };
    try {
      const body = await this.answer(command, args ?? {});
      this.send({ ...response, success: true, body });
    } catch (error) {
      this.send({ ...response, success: false, message: inert(messageOf(error)) });
    }
    if (command === "initialize") this.emit("initialized");
  }

  private send(message: object): void {
    this.sent.fire({ ...message, seq: ++this.sequence });
  }
}
