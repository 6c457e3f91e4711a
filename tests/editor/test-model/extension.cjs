const vscode = require("vscode");

const MODEL = {
  id: "tiny",
  name: "Scripted Tiny",
  family: "tiny",
  version: "1",
  maxInputTokens: 16_000,
  maxOutputTokens: 4_000,
  capabilities: { toolCalling: true },
};

const textOf = (parts) => parts.map((part) => part.value ?? textOf(part.content ?? [])).join("");

async function send(messages) {
  const url = vscode.workspace.getConfiguration("testModel").get("url");
  const response = await fetch(`${url}/chat/completions`, { method: "POST", body: JSON.stringify({ messages }) });
  return (await response.json()).choices[0].message.content;
}

async function callATool() {
  const { name, input } = JSON.parse(await vscode.window.showInputBox({ prompt: "The tool and its input" }));
  const { content } = await vscode.lm.invokeTool(name, { input });
  await send([{ content: textOf(content) }]);
}

exports.activate = () => {
  vscode.commands.registerCommand("testModel.callATool", callATool);
  vscode.lm.registerLanguageModelChatProvider("scripted", {
    provideLanguageModelChatInformation: () => [MODEL],
    provideTokenCount: async () => 1,
    async provideLanguageModelChatResponse(_model, chat, { tools = [] }, progress) {
      const reply = await send(chat.map(({ content }) => ({ content: textOf(content) })));
      // A script asks for a tool with its name and input, as JSON.
      const call = tools.length > 0 && reply.startsWith('{"name"') && JSON.parse(reply);
      progress.report(
        call
          ? new vscode.LanguageModelToolCallPart("call", call.name, call.input)
          : new vscode.LanguageModelTextPart(reply),
      );
    },
  });
};
