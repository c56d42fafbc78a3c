/** The settings that the server is given. */

import * as vscode from "vscode";

import { contextTokensOf } from "./editorModels";
import { projectInterpreter } from "./python";

/** A key is stored under its endpoint, so it can never be sent to another. */
export function secretName(baseUrl: string): string {
  return `apiKey ${baseUrl.trim().replace(/\/+$/, "")}`;
}

/** Only what the user has set: a default here would hide their config file and the project's. */
export async function serverSettings(
  context: vscode.ExtensionContext,
  resource: vscode.Uri | undefined,
): Promise<Record<string, unknown>> {
  const configuration = vscode.workspace.getConfiguration("sr-lsp", resource);
  const settings: Record<string, unknown> = {};
  for (const name of declaredNames(context).filter((each) => each !== "serverPath")) {
    const levels = configuration.inspect(name);
    const isSet = levels?.workspaceFolderValue ?? levels?.workspaceValue ?? levels?.globalValue;
    const value = configuration.get(name);
    // Remote settings are not among the levels, but show in the value.
    if (isSet !== undefined || JSON.stringify(value) !== JSON.stringify(levels?.defaultValue)) {
      settings[name] = value;
    }
  }
  if (typeof settings.baseUrl === "string") {
    settings.apiKey = await context.secrets.get(secretName(settings.baseUrl));
  }
  if (typeof settings.criticBaseUrl === "string") {
    settings.criticApiKey = await context.secrets.get(secretName(settings.criticBaseUrl));
  }
  if (typeof settings.editorModel === "string") {
    settings.contextTokens ??= contextTokensOf(context, settings.editorModel);
  }
  if (!vscode.workspace.isTrusted) {
    settings.noRun = true;
  }
  settings.python ||= await projectInterpreter(resource);
  return settings;
}

function declaredNames(context: vscode.ExtensionContext): string[] {
  const manifest = context.extension.packageJSON as {
    contributes: { configuration: { properties: object } };
  };
  return Object.keys(manifest.contributes.configuration.properties).map((key) =>
    key.replace("sr-lsp.", ""),
  );
}
