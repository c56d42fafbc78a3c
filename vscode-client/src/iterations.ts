/** The panel that explains a run: its proposal, and each iteration as the server renders it. */

import * as vscode from "vscode";

import { Hunk, Iteration, Review } from "./protocol";
import { Reviews } from "./reviews";

const COMMANDS = ["accept", "reject", "again", "pick", "cancel"] as const;

export function showIterations(reviews: Reviews, home: vscode.Uri): vscode.Disposable {
  let view: vscode.WebviewView | undefined;

  function draw(): void {
    if (view) {
      const html = page(view.webview, home, reviews.current);
      // Setting it anew would lose the reader's place.
      if (html !== view.webview.html) {
        view.webview.html = html;
      }
    }
  }

  return vscode.Disposable.from(
    reviews.onDidChange(draw),
    vscode.window.registerWebviewViewProvider("selfRefine.iterations", {
      resolveWebviewView(resolved) {
        view = resolved;
        view.onDidDispose(() => (view = undefined));
        view.webview.options = { enableCommandUris: COMMANDS.map((each) => `sr-lsp.${each}`) };
        draw();
      },
    }),
  );
}

function page(webview: vscode.Webview, home: vscode.Uri, review: Review | undefined): string {
  const styles = ["dist/report.css", "media/iterations.css"]
    .map((path) => webview.asWebviewUri(vscode.Uri.joinPath(home, path)).toString())
    .map((address) => `<link rel="stylesheet" href="${address}">`);
  const body = review
    ? `<section>${overview(review)}</section><section>${iterations(review)}</section>`
    : `<p class="quiet">Select some Python, and pick Self-Refine selection from the light bulb.</p>`;
  return `<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}">
    ${styles.join("")}</head><body>${body}</body></html>`;
}

function overview(review: Review): string {
  const { run, proposal, state } = review;
  const buttons = [
    proposal && link("Accept all", "accept", { run }, "button main"),
    state === "running"
      ? link("Cancel", "cancel", { run }, "button")
      : link(state === "finished" ? "Clear" : "Reject all", "reject", { run }, "button"),
    state !== "running" && state !== "stale" && link("Refine again…", "again", { run }, "button"),
  ];
  const evidence = proposal?.evidence.map((line) => tag("p", line)) ?? [];
  const news = {
    running: "Working…",
    stale: "The code was edited, so this proposal is stale. Undo the edit, or refine it anew.",
    finished: "There is no proposal.",
  }[state as string];
  return [
    `<header>${tag("h1", `${review.name || "Selection"}: ${review.task}`)}${buttons.filter(Boolean).join("")}</header>`,
    news ? tag("p", news, state === "stale" ? "warning" : "quiet") : "",
    ...evidence.slice(0, 1),
    `<table>${proposal?.hunks.map((hunk) => row(run, hunk)).join("") ?? ""}</table>`,
    ...evidence.slice(1),
    tag("p", review.summary, "quiet"),
  ].join("");
}

function row(run: string, hunk: Hunk): string {
  const which = { run, hunks: [hunk.number] };
  const cells = [
    `${link("Accept", "accept", which)} ${link("Reject", "reject", which)}`,
    tag("span", hunk.verdict, hunk.verdict),
    [
      tag("span", hunk.title),
      hunk.interface ? tag("span", "Callers can see this name.", "warning") : "",
      tag("div", hunk.why, "quiet"),
    ].join(" "),
  ];
  return `<tr>${cells.map((cell) => `<td>${cell}</td>`).join("")}</tr>`;
}

function iterations(review: Review): string {
  const shown = review.proposal?.iteration;

  function section({ number, title, passing, html }: Iteration): string {
    const pick =
      passing && review.state !== "stale"
        ? link("Propose this one", "pick", { run: review.run, iteration: number })
        : "";
    const note = number === shown ? tag("span", "proposed", "quiet") : pick;
    const isOpen = number === (shown ?? review.iterations.length - 1);
    return `<details${isOpen ? " open" : ""}><summary>${escaped(title)} ${note}</summary>${html}</details>`;
  }

  return review.iterations.map(section).join("");
}

function link(
  text: string,
  command: (typeof COMMANDS)[number],
  argument: object,
  kind = "",
): string {
  const query = encodeURIComponent(JSON.stringify([argument]));
  return `<a class="${kind}" href="command:sr-lsp.${command}?${query}">${text}</a>`;
}

function tag(name: string, text: string, kind = ""): string {
  const content = escaped(text).replace(/`([^`]+)`/g, "<code>$1</code>");
  return `<${name} class="${escaped(kind)}">${content}</${name}>`;
}

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
