/** What is drawn on a proposal's lines: each hunk's buttons, and marks on what no check covered. */

import * as vscode from "vscode";

import { runOf, SCHEME } from "./diff";
import { Hunk, Review } from "./protocol";
import { Reviews } from "./reviews";

export function showLenses(reviews: Reviews): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const color = new vscode.ThemeColor("editorWarning.foreground");
  const mark = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderColor: color,
    borderStyle: "solid",
    borderWidth: "0 0 0 3px",
    overviewRulerColor: color,
    after: { contentText: "not checked", color, fontStyle: "italic", margin: "0 0 0 2em" },
  });

  function draw(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const proposal = reviews.get(runOf(editor.document.uri) ?? "")?.proposal;
      const lines = (proposal?.unchecked ?? []).flatMap(({ start, end }) => {
        const last = end.character === 0 ? Math.max(start.line, end.line - 1) : end.line;
        return Array.from({ length: last - start.line + 1 }, (_, offset) => start.line + offset);
      });
      editor.setDecorations(mark, [...new Set(lines)].map(rangeAt));
    }
  }

  return vscode.Disposable.from(
    changed,
    mark,
    reviews.onDidChange(() => {
      changed.fire();
      draw();
    }),
    vscode.window.onDidChangeVisibleTextEditors(draw),
    vscode.workspace.onDidChangeTextDocument(({ document }) => runOf(document.uri) && draw()),
    vscode.languages.registerCodeLensProvider(
      { scheme: SCHEME },
      {
        onDidChangeCodeLenses: changed.event,
        provideCodeLenses: (document) => lensesOf(reviews.get(document.uri.query)),
      },
    ),
  );
}

function rangeAt(line: number): vscode.Range {
  return new vscode.Range(line, 0, line, 0);
}

function lensesOf(review: Review | undefined): vscode.CodeLens[] {
  if (!review?.proposal) {
    return [];
  }
  const { run, proposal } = review;
  const help = proposal.unchecked.slice(0, 1).map(
    ({ start }) =>
      new vscode.CodeLens(rangeAt(start.line), {
        title: "$(warning) Ask for a checkable rewrite",
        command: "selfRefine.checkable",
        arguments: [{ run }],
        tooltip: proposal.evidence[0],
      }),
  );
  return [...help, ...proposal.hunks.flatMap((hunk) => lensesOfHunk(run, hunk))];
}

function lensesOfHunk(run: string, hunk: Hunk): vscode.CodeLens[] {
  const which = [{ run, hunks: [hunk.number] }];
  const title = hunk.title.replaceAll("`", "").replaceAll("$(", "\\$(");
  const label = `${title} (${hunk.verdict}${hunk.interface ? ", interface change" : ""})`;
  const tooltip = `${hunk.why}\n${hunk.reason}`;
  return [
    { title: "$(check) Accept", command: "sr-lsp.accept", arguments: which, tooltip: title },
    { title: "$(close) Reject", command: "sr-lsp.reject", arguments: which, tooltip: title },
    { title: label, command: "selfRefine.iterations.focus", tooltip },
  ].map(
    (command) => new vscode.CodeLens(rangeAt(hunk.ranges[0]?.start.line ?? hunk.line - 1), command),
  );
}
