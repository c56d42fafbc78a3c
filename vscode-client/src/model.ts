/** Asking which model to use, and for the settings that cure a problem. */

import * as vscode from "vscode";

import { nameOf, rememberContext } from "./editorModels";
import { secretName } from "./settings";

const CHOSEN = "hasChosenModel";

let underWay: Promise<unknown> = Promise.resolve();

/** Waits for a choice that is under way, since saving one can take seconds. */
export async function choiceSaved(): Promise<void> {
  await underWay;
}

export async function hasModel(context: vscode.ExtensionContext): Promise<boolean> {
  await choiceSaved();
  const configuration = vscode.workspace.getConfiguration("sr-lsp");
  const named = [
    configuration.get("editorModel"),
    configuration.get("baseUrl"),
    configuration.get("model"),
    process.env.SR_LSP_BASE_URL,
  ];
  return context.globalState.get(CHOSEN, false) || named.some(Boolean);
}

/** False if the user backed out, in which case nothing has changed. */
export function chooseModel(context: vscode.ExtensionContext): Promise<boolean> {
  return tracked(askForModel(context));
}

/** Mixed-Refine: another endpoint, with its own key, writes the critique. */
export function chooseCritic(context: vscode.ExtensionContext): Promise<void> {
  return tracked(askForCritic(context));
}

/** Asks for just the part of an endpoint that a problem is about. */
export function mendEndpoint(
  context: vscode.ExtensionContext,
  part: "key" | "model",
  problem: string,
): Promise<unknown> {
  const configuration = vscode.workspace.getConfiguration("sr-lsp");
  const baseUrl = configuration.get<string>("baseUrl");
  const critic = configuration.get<string>("criticBaseUrl");
  if (critic && critic !== baseUrl && problem.includes(critic.replace(/\/+$/, ""))) {
    return chooseCritic(context);
  }
  if (!baseUrl || configuration.get("editorModel")) {
    return chooseModel(context);
  }
  return tracked(
    part === "key"
      ? askForKey(context, baseUrl)
      : pickName(context, baseUrl, problem).then((model) =>
          model === undefined ? undefined : save({ model }),
        ),
  );
}

export function changeTimeLimit(): Promise<void> {
  const answer = ask({
    title: "Seconds to wait for one reply",
    value: String(vscode.workspace.getConfiguration("sr-lsp").get<number>("requestSeconds")),
    validateInput: (text) => (Number(text) >= 1 ? "" : "Give a number, 1 or more."),
  });
  return tracked(
    answer.then((text) => (text ? save({ requestSeconds: Number(text) }) : undefined)),
  );
}

export function changeInterpreter(): Promise<void> {
  const answer = ask({
    title: "The path of the interpreter that runs your code",
    prompt: "Leave it empty for the Python extension's choice, or the project's own.",
    value: vscode.workspace.getConfiguration("sr-lsp").get("python"),
  });
  return tracked(answer.then((python) => (python === undefined ? undefined : save({ python }))));
}

function tracked<T>(choice: Promise<T>): Promise<T> {
  underWay = Promise.allSettled([underWay, choice]);
  return choice;
}

async function askForModel(context: vscode.ExtensionContext): Promise<boolean> {
  const embedded = {
    label: "Embedded model",
    detail: "No account, and your code stays here. Slow, and a large download.",
  };
  const endpoint = {
    label: "OpenAI-compatible endpoint…",
    detail: "Ollama, LM Studio, vLLM, OpenAI and the like. The code that you refine is sent to it.",
  };
  const items = vscode.lm
    .selectChatModels()
    .then((models): (vscode.QuickPickItem & { model?: vscode.LanguageModelChat })[] => [
      ...models.map((model) => ({
        model,
        label: model.name,
        description: model.vendor,
        detail: "Already in VS Code: no key or URL. The code that you refine is sent to it.",
      })),
      { label: "", kind: vscode.QuickPickItemKind.Separator },
      embedded,
      endpoint,
    ]);
  const title = "Self-Refine: which model?";
  const choice = await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true });
  const answers = choice === endpoint ? await askForEndpoint(context) : choice && {};
  if (!answers) {
    return false;
  }
  if (choice?.model) {
    await rememberContext(context, choice.model);
    await save({ editorModel: nameOf(choice.model) });
  } else {
    await save({ editorModel: undefined, baseUrl: undefined, model: undefined, ...answers });
  }
  await context.globalState.update(CHOSEN, true);
  return true;
}

async function askForCritic(context: vscode.ExtensionContext): Promise<void> {
  const answers = await askForEndpoint(context);
  if (answers) {
    await save({ criticBaseUrl: answers.baseUrl, criticModel: answers.model });
  }
}

async function save(settings: Record<string, string | number | undefined>): Promise<void> {
  const configuration = vscode.workspace.getConfiguration("sr-lsp");
  for (const [name, value] of Object.entries(settings)) {
    await configuration.update(name, value || undefined, vscode.ConfigurationTarget.Global);
  }
}

interface Endpoint {
  baseUrl: string;
  model: string;
}

async function askForEndpoint(context: vscode.ExtensionContext): Promise<Endpoint | undefined> {
  const baseUrl = await ask({
    title: "The endpoint's base URL",
    value:
      vscode.workspace.getConfiguration("sr-lsp").get("baseUrl") || "http://localhost:11434/v1",
    validateInput: (text) =>
      /^https?:\/\/\S+$/.test(text.trim()) ? "" : "Begin with http:// or https://.",
  });
  if (!baseUrl) {
    return undefined;
  }
  const model = await askForName("Leave it empty if the endpoint serves only one.");
  return model !== undefined && (await askForKey(context, baseUrl))
    ? { baseUrl, model }
    : undefined;
}

/** Of the names that the endpoint lists. If it lists none, the name is typed. */
async function pickName(
  context: vscode.ExtensionContext,
  baseUrl: string,
  problem: string,
): Promise<string | undefined> {
  const key = await context.secrets.get(secretName(baseUrl));
  const names = await fetch(`${baseUrl.replace(/\/+$/, "")}/models`, {
    headers: key ? { Authorization: `Bearer ${key}` } : {},
    redirect: "error",
    signal: AbortSignal.timeout(5000),
  })
    .then((response) => response.json() as Promise<{ data: { id: unknown }[] }>)
    .then(({ data }) => data.map(({ id }) => String(id)).sort())
    .catch(() => []);
  return names.length > 0
    ? vscode.window.showQuickPick(names, {
        title: `Which model of ${baseUrl}?`,
        ignoreFocusOut: true,
      })
    : askForName(problem);
}

function askForName(prompt: string): Promise<string | undefined> {
  const value = vscode.workspace.getConfiguration("sr-lsp").get<string>("model");
  return ask({ title: "The model's name", prompt, value });
}

async function askForKey(context: vscode.ExtensionContext, baseUrl: string): Promise<boolean> {
  const name = secretName(baseUrl);
  const key = await ask({
    title: `The key for ${baseUrl}`,
    prompt: "It goes into VS Code's secret storage. Leave it empty if none is needed.",
    password: true,
    value: await context.secrets.get(name),
  });
  if (key !== undefined) {
    await (key ? context.secrets.store(name, key) : context.secrets.delete(name));
  }
  return key !== undefined;
}

async function ask(options: vscode.InputBoxOptions): Promise<string | undefined> {
  return (await vscode.window.showInputBox({ ...options, ignoreFocusOut: true }))?.trim();
}
