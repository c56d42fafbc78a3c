/** VS Code's own language models, which the server asks through us. */

import * as vscode from "vscode";
import { LanguageClient, LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

import { completeRequest, completingNotification, Completion } from "./protocol";

const KINDS: Record<string, string> = {
  NoPermissions: "consent",
  Blocked: "quota",
  NotFound: "missing",
};

/** Two vendors may offer the same id. */
export function nameOf({ vendor, id }: vscode.LanguageModelChat): string {
  return `${vendor}/${id}`;
}

/** Kept from the time of the choice, since listing the models starts their extensions. */
export async function rememberContext(
  context: vscode.ExtensionContext,
  model: vscode.LanguageModelChat,
): Promise<void> {
  await context.globalState.update(
    `contextTokens ${nameOf(model)}`,
    model.maxInputTokens || undefined,
  );
}

export function contextTokensOf(
  context: vscode.ExtensionContext,
  name: string,
): number | undefined {
  return context.globalState.get(`contextTokens ${name}`);
}

export function lendModels(client: LanguageClient): void {
  client.onRequest(completeRequest, async (completion, token) => {
    let whole = "";
    token.onCancellationRequested(() =>
      client.outputChannel.appendLine(`Cancelled the request to ${completion.model}.`),
    );
    try {
      for await (const text of await ask(completion, token)) {
        if (token.isCancellationRequested) {
          break;
        }
        whole += text;
        await client.sendNotification(completingNotification, { id: completion.id, text });
      }
    } catch (error) {
      if (!token.isCancellationRequested) {
        const { message, code } = error as vscode.LanguageModelError;
        return new ResponseError(LSPErrorCodes.RequestFailed, message, { kind: KINDS[code] });
      }
    }
    return token.isCancellationRequested
      ? new ResponseError(LSPErrorCodes.RequestCancelled, "Cancelled.")
      : { text: whole };
  });
}

async function ask(
  { model: name, messages, maxTokens }: Completion,
  token: vscode.CancellationToken,
): Promise<AsyncIterable<string>> {
  const model = (await vscode.lm.selectChatModels()).find((each) =>
    [nameOf(each), each.id].includes(name),
  );
  if (!model) {
    throw vscode.LanguageModelError.NotFound(`VS Code has no model called ${name}.`);
  }
  // The API has no system role.
  const chat = messages.map(({ role, content }) =>
    role === "assistant"
      ? vscode.LanguageModelChatMessage.Assistant(content)
      : vscode.LanguageModelChatMessage.User(content),
  );
  const options = {
    justification: "Self-Refine sends it the code that you select, to critique and rewrite.",
    modelOptions: { max_tokens: maxTokens },
  };
  // The language client's token is not of VS Code's own class.
  const source = new vscode.CancellationTokenSource();
  token.onCancellationRequested(() => source.cancel());
  return (await model.sendRequest(chat, options, source.token)).text;
}
