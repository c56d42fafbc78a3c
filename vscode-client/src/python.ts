/** What the Python extension knows, if it is installed. It is not asked in an untrusted workspace. */

import * as vscode from "vscode";

interface Environment {
  executable: { uri?: vscode.Uri };
  /** Absent for an interpreter that belongs to the system. */
  environment?: unknown;
}

interface Environments {
  known: readonly Environment[];
  getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
  resolveEnvironment(path: { path: string }): Promise<Environment | undefined>;
}

export async function projectInterpreter(resource?: vscode.Uri): Promise<string | undefined> {
  const found = await environments();
  const active = await found?.resolveEnvironment(found.getActiveEnvironmentPath(resource));
  return active?.executable.uri?.fsPath;
}

export async function systemInterpreters(): Promise<string[]> {
  const known = (await environments())?.known ?? [];
  return known.flatMap(({ environment, executable: { uri } }) =>
    uri && !environment && !vscode.workspace.getWorkspaceFolder(uri) ? [uri.fsPath] : [],
  );
}

async function environments(): Promise<Environments | undefined> {
  const extension = vscode.extensions.getExtension<{ environments?: Environments }>(
    "ms-python.python",
  );
  return vscode.workspace.isTrusted ? (await extension?.activate())?.environments : undefined;
}
