/** The side-by-side diff: the document on the left, and the proposal on the right. */

import * as vscode from "vscode";

import { Review } from "./protocol";
import { Reviews } from "./reviews";

export const SCHEME = "sr-lsp";

/** The run whose proposal a document shows. */
export function runOf(uri: vscode.Uri | undefined): string | undefined {
  return uri?.scheme === SCHEME ? uri.query : undefined;
}

function diffIn(tab: vscode.Tab | undefined): vscode.TabInputTextDiff | undefined {
  const input = tab?.input;
  return input instanceof vscode.TabInputTextDiff && runOf(input.modified) ? input : undefined;
}

function activeDiff(): vscode.TabInputTextDiff | undefined {
  return diffIn(vscode.window.tabGroups.activeTabGroup.activeTab);
}

function tabsOf(run: string): vscode.Tab[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.filter((tab) => runOf(diffIn(tab)?.modified) === run);
}

export function activeRun(): string | undefined {
  return runOf(activeDiff()?.modified);
}

/** The diff's keys go to the proposal, which cannot be edited. These send them to the document. */
export async function saveDocument(): Promise<void> {
  const original = activeDiff()?.original;
  // The key's condition can lag behind a change of tab.
  await (original
    ? vscode.workspace.save(original)
    : vscode.commands.executeCommand("workbench.action.files.save"));
}

export async function inDocument(command: "undo" | "redo"): Promise<void> {
  const diff = activeDiff();
  if (!diff) {
    return;
  }
  // An inline diff has no left side to take the focus, so the document's own tab does.
  await vscode.window.showTextDocument(diff.original, { preview: false });
  await vscode.commands.executeCommand(command);
  const [tab] = tabsOf(diff.modified.query);
  if (tab) {
    const { original, modified } = diff;
    await vscode.commands.executeCommand("vscode.diff", original, modified, tab.label, {
      preview: false,
    });
  }
}

export function showDiffs(reviews: Reviews): vscode.Disposable {
  const texts = new Map<string, string>();
  const versionsAtStart = new Map<string, number>();
  const textChanged = new vscode.EventEmitter<vscode.Uri>();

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
    const outdated = tabsOf(review.run).filter(
      (tab) => diffIn(tab)?.original.toString() !== review.uri,
    );
    if (outdated.length > 0) {
      // The file was renamed.
      const wasInView = activeRun() === review.run;
      await vscode.window.tabGroups.close(outdated);
      if (wasInView) {
        await openDiff(review);
      }
    }
    if (review.reveal === "ready" && activeRun() === review.run) {
      // It is in view already, and opening it again would take the focus from wherever it is.
      return;
    }
    if (review.reveal && review.proposal) {
      const isWelcome = review.reveal === "asked" || isWaiting(review, versionsAtStart);
      await (isWelcome ? openDiff(review) : offer(review));
    } else if (review.reveal === "asked") {
      await vscode.commands.executeCommand("selfRefine.iterations.focus");
    }
  }

  function followTabs(): void {
    const run = activeRun();
    reviews.focus(run ?? "");
    void vscode.commands.executeCommand("setContext", "selfRefine.isInDiff", Boolean(run));
  }

  return vscode.Disposable.from(
    textChanged,
    reviews.onDidChange(follow),
    vscode.window.tabGroups.onDidChangeTabs(followTabs),
    vscode.window.tabGroups.onDidChangeTabGroups(followTabs),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: textChanged.event,
      provideTextDocumentContent: (uri) => texts.get(uri.query) ?? "",
    }),
  );
}

/** A diff must not open under the hands of someone who has gone on working. */
function isWaiting(review: Review, versionsAtStart: Map<string, number>): boolean {
  const document = vscode.window.activeTextEditor?.document;
  return (
    document?.uri.toString() === review.uri && document.version === versionsAtStart.get(review.run)
  );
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

export async function openDiff(review: Review, line?: number): Promise<void> {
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
    {
      preview: false,
      selection: line === undefined ? undefined : new vscode.Range(line, 0, line, 0),
    },
  );
}

async function closeDiff(review: Review): Promise<void> {
  // With the file in a tab of its own, closing the diff does not ask whether to save it.
  const source = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === review.uri);
  if (source && activeRun() === review.run) {
    await vscode.window.showTextDocument(source, { preview: false });
  }
  await vscode.window.tabGroups.close(tabsOf(review.run));
}
