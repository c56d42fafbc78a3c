/** The commands of the palette and the menus. Each finds its subject, and hands it to the server. */

import * as vscode from "vscode";

import { activeRun, runOf } from "./diff";
import { chooseCritic, chooseModel } from "./model";
import { Review } from "./protocol";
import { Reviews } from "./reviews";
import { Server } from "./server";

export function registerCommands(
  context: vscode.ExtensionContext,
  server: Server,
  reviews: Reviews,
): vscode.Disposable {
  const onSelection = (command: string, task: string) => async () => {
    const editor = vscode.window.activeTextEditor;
    if (editor?.document.languageId !== "python" || runOf(editor.document.uri)) {
      await vscode.window.showInformationMessage(
        "Self-Refine: select some code in a Python file first.",
      );
      return;
    }
    const { document, selection } = editor;
    const convert = (await server.ready())?.code2ProtocolConverter;
    if (convert) {
      const where = { uri: convert.asUri(document.uri), range: convert.asRange(selection) };
      await vscode.commands.executeCommand(command, { ...where, task });
    }
  };
  const onReview =
    (command: string, fits: (review: Review) => boolean) => async (uri?: vscode.Uri) => {
      const run = runOf(uri) ?? activeRun() ?? (await choose(reviews.all.filter(fits)));
      if (run) {
        await vscode.commands.executeCommand(command, { run });
      }
    };
  const hasProposal = (review: Review) => review.proposal !== null;
  const commands = {
    readability: onSelection("sr-lsp.refine", "readability"),
    optimization: onSelection("sr-lsp.refine", "optimization"),
    critique: onSelection("sr-lsp.critique", "readability"),
    review: onReview("sr-lsp.show", hasProposal),
    accept: onReview("sr-lsp.accept", hasProposal),
    reject: onReview("sr-lsp.reject", () => true),
    again: onReview("sr-lsp.again", ({ state }) => state !== "running"),
    cancel: onReview("sr-lsp.cancel", ({ state }) => state === "running"),
    chooseModel: () => chooseModel(context),
    chooseCritic: () => chooseCritic(context),
    restart: () => server.restart(),
  };
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`selfRefine.${name}`, run),
    ),
  );
}

async function choose(reviews: Review[]): Promise<string | undefined> {
  const items = reviews.map(({ run, name, task, uri }) => ({
    run,
    label: name,
    description: `${task}, ${vscode.workspace.asRelativePath(vscode.Uri.parse(uri))}`,
  }));
  return (items.length > 1 ? await vscode.window.showQuickPick(items) : items[0])?.run;
}
