/** Offers `sr-lsp mcp` to the editor's coding agents, once for each workspace folder. */

import * as vscode from "vscode";

import { findServer } from "./install";

/** These came with VS Code 1.101, and the extension also runs on earlier versions. */
interface Agents {
  McpStdioServerDefinition?: new (label: string, command: string, args: string[]) => object;
  lm: { registerMcpServerDefinitionProvider?(id: string, provider: object): vscode.Disposable };
}

export function offerToAgents(
  context: vscode.ExtensionContext,
  installed: () => Promise<unknown>,
  log: vscode.LogOutputChannel,
): vscode.Disposable {
  const { McpStdioServerDefinition: Definition, lm } = vscode as unknown as Agents;
  if (!Definition || !lm.registerMcpServerDefinitionProvider) {
    return vscode.Disposable.from();
  }
  return lm.registerMcpServerDefinitionProvider("sr-lsp", {
    onDidChangeMcpServerDefinitions: vscode.workspace.onDidChangeWorkspaceFolders,
    async provideMcpServerDefinitions(): Promise<object[]> {
      if (!(await installed())) {
        return [];
      }
      const { command, args = [], options } = await findServer(context, log);
      const folders = vscode.workspace.workspaceFolders ?? [];
      log.info(`Offering the tools to agents, for ${folders.length} folders.`);
      return folders.map(({ name, uri }) =>
        Object.assign(
          new Definition(`Self-Refine (${name})`, command, [
            ...args.slice(0, -1),
            "mcp",
            uri.fsPath,
          ]),
          { cwd: vscode.Uri.file(options?.cwd ?? uri.fsPath) },
        ),
      );
    },
  });
}
