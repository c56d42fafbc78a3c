/** What the Python extension knows, if it is installed. It is not asked in an untrusted workspace. */

import { existsSync } from "node:fs";
import { dirname, join, sep } from "node:path";

import * as vscode from "vscode";

interface Environment {
  executable: { uri?: vscode.Uri };
  /** Absent for an interpreter that belongs to the system. */
  environment?: { type?: string };
}

interface Environments {
  known: readonly Environment[];
  getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
  resolveEnvironment(path: { path: string }): Promise<Environment | undefined>;
}

const ENVIRONMENTS = [
  ".venv/pyvenv.cfg",
  "venv/pyvenv.cfg",
  "env/pyvenv.cfg",
  ".conda/conda-meta",
  ".pixi/envs/default",
];

/**
 * The Python extension selects one interpreter for a whole workspace folder. A project further down
 * that has an environment of its own gets none from here, so that the server finds that one.
 */
export async function projectInterpreter(resource?: vscode.Uri): Promise<string | undefined> {
  const found = await environments();
  const active = await found?.resolveEnvironment(found.getActiveEnvironmentPath(resource));
  const selected = active?.executable.uri?.fsPath;
  const project = resource && innerProject(resource);
  return project && !selected?.startsWith(project + sep) ? undefined : selected;
}

function innerProject(resource: vscode.Uri): string | undefined {
  const top = vscode.workspace.getWorkspaceFolder(resource)?.uri.fsPath;
  for (let at = dirname(resource.fsPath); top && at.length > top.length; at = dirname(at)) {
    if (ENVIRONMENTS.some((name) => existsSync(join(at, name)))) {
      return at;
    }
  }
  return undefined;
}

/** Those to install with: the system's and conda's, but none that came with a workspace. */
export async function systemInterpreters(): Promise<string[]> {
  const known = (await environments())?.known ?? [];
  return known.flatMap(({ environment, executable: { uri } }) =>
    uri &&
    (!environment || environment.type === "Conda") &&
    !vscode.workspace.getWorkspaceFolder(uri)
      ? [uri.fsPath]
      : [],
  );
}

async function environments(): Promise<Environments | undefined> {
  const extension = vscode.extensions.getExtension<{ environments?: Environments }>(
    "ms-python.python",
  );
  return vscode.workspace.isTrusted ? (await extension?.activate())?.environments : undefined;
}
