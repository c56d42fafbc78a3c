/** The status bar item, and the context keys that enable commands. Progress comes from the server. */

import * as vscode from "vscode";

import { Reviews } from "./reviews";

export function showStatus(reviews: Reviews): vscode.Disposable {
  const item = vscode.window.createStatusBarItem(
    "selfRefine.status",
    vscode.StatusBarAlignment.Left,
  );
  item.name = "Self-Refine";

  function draw(): void {
    const running = reviews.all.filter(({ state }) => state === "running");
    const proposed = reviews.all.filter(({ proposal }) => proposal);
    const hasUnchecked = reviews.current?.proposal?.hunks.filter(({ checked }) => !checked) ?? [];
    const keys = { hasRun: reviews.all, isRunning: running, hasProposal: proposed, hasUnchecked };
    for (const [key, found] of Object.entries(keys)) {
      void vscode.commands.executeCommand("setContext", `selfRefine.${key}`, found.length > 0);
    }
    if (running.length > 0) {
      item.text = "$(debug-stop) Cancel Self-Refine";
      item.command = "selfRefine.cancel";
    } else {
      item.text = `$(git-compare) Review ${proposed.length > 1 ? `${proposed.length} proposals` : proposed[0]?.name}`;
      item.command = "selfRefine.review";
    }
    if (running.length + proposed.length > 0) {
      item.show();
    } else {
      item.hide();
    }
  }

  return vscode.Disposable.from(item, reviews.onDidChange(draw));
}
