/** The side-by-side diff: the document on the left, and the proposal with its lenses on the right. */

import * as vscode from "vscode";

import { Hunk, Review } from "./protocol";
import { Reviews } from "./reviews";

const SCHEME = "sr-lsp";

/** The run whose proposal a document shows. */
export function runOf(uri: vscode.Uri | undefined): string | undefined {
  return uri?.scheme === SCHEME ? uri.query : undefined;
}

export function activeRun(): string | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof vscode.TabInputTextDiff ? runOf(input.modified) : undefined;
}

export function showDiffs(reviews: Reviews): vscode.Disposable {
  const texts = new Map<string, string>();
  const versionsAtStart = new Map<string, number>();
  const textChanged = new vscode.EventEmitter<vscode.Uri>();
  const lensesChanged = new vscode.EventEmitter<void>();

  async function follow(review: Review): Promise<void> {
    if (review.state === "closed") {
      await closeDiff(review);
      texts.delete(review.run);
      versionsAtStart.delete(review.run);
      return;
    }
    if (!versionsAtStart.has(review.run)) {
      versionsAtStart.set(review.run, review.version);
    }
    if (review.proposal && review.proposal.text !== texts.get(review.run)) {
      texts.set(review.run, review.proposal.text);
      textChanged.fire(proposalUri(review));
    }
    lensesChanged.fire();
    if (review.reveal && review.proposal) {
      const isWelcome = review.reveal === "asked" || isWaiting(review, versionsAtStart);
      await (isWelcome ? openDiff(review) : offer(review));
    } else if (review.reveal === "asked") {
      await vscode.commands.executeCommand("selfRefine.iterations.focus");
    }
  }

  return vscode.Disposable.from(
    textChanged,
    lensesChanged,
    reviews.onDidChange(follow),
    vscode.window.tabGroups.onDidChangeTabs(() => reviews.focus(activeRun() ?? "")),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: textChanged.event,
      provideTextDocumentContent: (uri) => texts.get(uri.query) ?? "",
    }),
    vscode.languages.registerCodeLensProvider(
      { scheme: SCHEME },
      {
        onDidChangeCodeLenses: lensesChanged.event,
        provideCodeLenses: (document) => lensesOf(reviews.get(document.uri.query)),
      },
    ),
  );
}

/** A diff must not open under the hands of someone who has gone on working. */
function isWaiting(review: Review, versionsAtStart: Map<string, number>): boolean {
  const document = vscode.window.activeTextEditor?.document;
  const isUntouched =
    document?.uri.toString() === review.uri && document.version === versionsAtStart.get(review.run);
  return isUntouched || activeRun() === review.run;
}

async function offer({ name, run, proposal }: Review): Promise<void> {
  const message = `Self-Refine has a proposal for ${name} (${proposal?.label}).`;
  if (await vscode.window.showInformationMessage(message, "Review")) {
    await vscode.commands.executeCommand("sr-lsp.show", { run });
  }
}

function proposalUri(review: Review): vscode.Uri {
  const name = vscode.Uri.parse(review.uri).path.split("/").at(-1) ?? "";
  const path = `/${name}`;
  return vscode.Uri.from({ scheme: SCHEME, path, query: review.run });
}

async function openDiff(review: Review): Promise<void> {
  await vscode.commands.executeCommand("selfRefine.iterations.focus", { preserveFocus: true });
  const { languageId } = await vscode.workspace.openTextDocument(vscode.Uri.parse(review.uri));
  const proposed = await vscode.workspace.openTextDocument(proposalUri(review));
  if (proposed.languageId !== languageId) {
    await vscode.languages.setTextDocumentLanguage(proposed, languageId);
  }
  await vscode.commands.executeCommand(
    "vscode.diff",
    vscode.Uri.parse(review.uri),
    proposalUri(review),
    `Self-Refine: ${review.name}`,
    { preview: false },
  );
}

async function closeDiff(review: Review): Promise<void> {
  // With the file in a tab of its own, closing the diff does not ask whether to save it.
  const source = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === review.uri);
  if (source && activeRun() === review.run) {
    await vscode.window.showTextDocument(source, { preview: false });
  }
  const tabs = vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(
      ({ input }) =>
        input instanceof vscode.TabInputTextDiff && runOf(input.modified) === review.run,
    );
  await vscode.window.tabGroups.close(tabs);
}

function lensesOf(review: Review | undefined): vscode.CodeLens[] {
  const lenses = review?.proposal?.hunks.flatMap((hunk) => lensesOfHunk(review.run, hunk));
  return lenses ?? [];
}

function lensesOfHunk(run: string, hunk: Hunk): vscode.CodeLens[] {
  const line = hunk.ranges[0]?.start.line ?? 0;
  const which = [{ run, hunks: [hunk.number] }];
  const title = hunk.title.replaceAll("`", "").replaceAll("$(", "\\$(");
  const label = `${title} (${hunk.verdict}${hunk.interface ? ", interface change" : ""})`;
  const tooltip = `${hunk.why}\n${hunk.reason}`;
  return [
    { title: "$(check) Accept", command: "sr-lsp.accept", arguments: which, tooltip: title },
    { title: "$(close) Reject", command: "sr-lsp.reject", arguments: which, tooltip: title },
    { title: label, command: "selfRefine.iterations.focus", tooltip },
  ].map((command) => new vscode.CodeLens(new vscode.Range(line, 0, line, 0), command));
}
