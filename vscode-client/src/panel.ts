/** The panel. Its page, in page/, is loaded once, and is then sent each state of the review. */

import { randomUUID } from "node:crypto";

import * as vscode from "vscode";

import { inDocument, openDiff } from "./diff";
import { Action } from "./page/elements";
import { Reviews } from "./reviews";

export function showPanel(reviews: Reviews, home: vscode.Uri): vscode.Disposable {
  let view: vscode.WebviewView | undefined;
  const draw = () => view?.webview.postMessage({ review: reviews.current });

  async function act({ name, ...argument }: Action): Promise<void> {
    const review = reviews.get(argument.run ?? "");
    if (name === "loaded") {
      await draw();
    } else if (name === "undo" || name === "redo") {
      await inDocument(name);
    } else if (review && name === "reveal") {
      await openDiff(review, argument.line);
    } else if (review) {
      const command = name === "checkable" ? "selfRefine.checkable" : `sr-lsp.${name}`;
      await vscode.commands.executeCommand(command, argument);
    }
  }

  return vscode.Disposable.from(
    reviews.onDidChange(draw),
    vscode.window.registerWebviewViewProvider("selfRefine.iterations", {
      resolveWebviewView(resolved) {
        view = resolved;
        view.onDidDispose(() => (view = undefined));
        view.webview.options = { enableScripts: true, localResourceRoots: [home] };
        view.webview.onDidReceiveMessage(act);
        view.webview.html = page(view.webview, home);
      },
    }),
  );
}

function page(webview: vscode.Webview, home: vscode.Uri): string {
  const at = (path: string) => webview.asWebviewUri(vscode.Uri.joinPath(home, path)).toString();
  const nonce = randomUUID();
  return `<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
    <link rel="stylesheet" href="${at("dist/report.css")}">
    <link rel="stylesheet" href="${at("media/panel.css")}">
    </head><body><main></main><script nonce="${nonce}" src="${at("dist/page.js")}"></script></body></html>`;
}
