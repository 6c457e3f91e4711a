const vscode = require("vscode");

const MODEL = {
  id: "tiny",
  name: "Scripted Tiny",
  family: "tiny",
  version: "1",
  maxInputTokens: 16_000,
  maxOutputTokens: 4_000,
  capabilities: {},
};

exports.activate = () =>
  vscode.lm.registerLanguageModelChatProvider("scripted", {
    provideLanguageModelChatInformation: () => [MODEL],
    provideTokenCount: async () => 1,
    async provideLanguageModelChatResponse(_model, chat, _options, progress) {
      const messages = chat.map(({ content }) => ({ content: content.map((part) => part.value).join("") }));
      const url = vscode.workspace.getConfiguration("testModel").get("url");
      const response = await fetch(`${url}/chat/completions`, { method: "POST", body: JSON.stringify({ messages }) });
      progress.report(new vscode.LanguageModelTextPart((await response.json()).choices[0].message.content));
    },
  });
