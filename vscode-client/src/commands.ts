/** The commands of the palette and the menus. Each finds its subject, and hands it to the server. */

import * as vscode from "vscode";

import { activeRun, inDocument, runOf, saveDocument } from "./diff";
import { chooseCritic, chooseModel } from "./model";
import { Review } from "./protocol";
import { Reviews } from "./reviews";
import { Server } from "./server";

/** A proof needs no interpreter and no inputs, so this helps whatever kept the checks away. */
const CHECKABLE =
  "Some of your changes could not be checked. Redo those so that the code does the same " +
  "operations in the same order as the original, or else undo them. Keep the other changes.";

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
    (command: string, fits: (review: Review) => boolean, options = {}) =>
    async (subject?: vscode.Uri | { run: string }) => {
      const named = subject instanceof vscode.Uri ? runOf(subject) : subject?.run;
      const run = named ?? activeRun() ?? (await choose(reviews.all.filter(fits)));
      if (run) {
        await vscode.commands.executeCommand(command, { run, ...options });
      }
    };
  const hasProposal = (review: Review) => review.proposal !== null;
  const commands = {
    readability: onSelection("sr-lsp.refine", "readability"),
    optimization: onSelection("sr-lsp.refine", "optimization"),
    critique: onSelection("sr-lsp.critique", "readability"),
    review: onReview("sr-lsp.show", hasProposal),
    accept: onReview("sr-lsp.accept", hasProposal),
    acceptChecked: onReview("sr-lsp.accept", hasProposal, { checked: true }),
    checkable: onReview("sr-lsp.again", hasProposal, { instruction: CHECKABLE }),
    reject: onReview("sr-lsp.reject", () => true),
    again: onReview("sr-lsp.again", ({ state }) => state !== "running"),
    cancel: onReview("sr-lsp.cancel", ({ state }) => state === "running"),
    undo: () => inDocument("undo"),
    redo: () => inDocument("redo"),
    save: saveDocument,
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
