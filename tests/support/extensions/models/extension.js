// Offers VS Code a language model, whose replies come from the scripted server at SCRIPTED_URL.

const vscode = require("vscode");

const MODEL = {
  id: "lent",
  name: "Lent Model",
  family: "lent",
  version: "1",
  maxInputTokens: 50000,
  maxOutputTokens: 4000,
  capabilities: {},
};
const REFUSALS = { 403: "NoPermissions", 429: "Blocked" };

async function respond(_model, chat, _options, progress) {
  const messages = chat.map(({ content }) => ({ content: content[0].value }));
  const response = await fetch(process.env.SCRIPTED_URL, {
    method: "POST",
    body: JSON.stringify({ model: MODEL.id, messages }),
  });
  if (!response.ok) {
    throw vscode.LanguageModelError[REFUSALS[response.status]]("Refused.");
  }
  for (const [, data] of (await response.text()).matchAll(/^data: (.*)$/gm)) {
    for (const { delta } of JSON.parse(data).choices) {
      progress.report(new vscode.LanguageModelTextPart(delta.content));
    }
  }
}

exports.activate = () => {
  vscode.lm.registerLanguageModelChatProvider("test", {
    provideLanguageModelChatInformation: () => [MODEL],
    provideLanguageModelChatResponse: respond,
    provideTokenCount: async () => 1,
  });
};
