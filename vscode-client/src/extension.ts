/** The extension finds the server and shows things. Every decision is the server's. */

import * as vscode from "vscode";

import { offerToAgents } from "./agents";
import { registerCommands } from "./commands";
import { showDiffs } from "./diff";
import { showLenses } from "./lenses";
import { showPanel } from "./panel";
import { Reviews } from "./reviews";
import { Server } from "./server";
import { showStatus } from "./status";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Self-Refine", { log: true });
  const reviews = new Reviews();
  const server = (running = new Server(context, reviews, log));
  context.subscriptions.push(
    log,
    reviews,
    server.renames,
    showDiffs(reviews),
    showLenses(reviews),
    showPanel(reviews, context.extensionUri),
    showStatus(reviews),
    offerToAgents(context, () => server.ready(), log),
    registerCommands(context, server, reviews),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("sr-lsp.serverPath")) {
        await server.restart();
      } else if (event.affectsConfiguration("sr-lsp")) {
        await server.settingsChanged();
      }
    }),
  );
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
