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

exports.activate = () =>
  vscode.lm.registerLanguageModelChatProvider("scripted", {
    provideLanguageModelChatInformation: () => [MODEL],
    provideTokenCount: async () => 1,
    async provideLanguageModelChatResponse(_model, chat, { tools = [] }, progress) {
      const messages = chat.map(({ content }) => ({ content: textOf(content) }));
      const url = vscode.workspace.getConfiguration("testModel").get("url");
      const response = await fetch(`${url}/chat/completions`, { method: "POST", body: JSON.stringify({ messages }) });
      const reply = (await response.json()).choices[0].message.content;
      // A script asks for a tool with its name and input, as JSON.
      const call = tools.length > 0 && reply.startsWith('{"name"') && JSON.parse(reply);
      progress.report(
        call
          ? new vscode.LanguageModelToolCallPart("call", call.name, call.input)
          : new vscode.LanguageModelTextPart(reply),
      );
    },
  });
