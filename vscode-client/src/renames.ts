/**
 * Telling the server of a renamed file before it hears that the old document has closed.
 * `onDidRenameFiles` can come too late for that, and after `onWillRenameFiles` it may still fail.
 */

import { existsSync } from "node:fs";

import * as vscode from "vscode";

export class Renames implements vscode.Disposable {
  private expected: { from: vscode.Uri; to: vscode.Uri }[] = [];
  private told: Promise<unknown> = Promise.resolve();
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onWillRenameFiles(({ files }) => (this.expected = files.flatMap(documentsIn))),
    vscode.workspace.onDidRenameFiles(() =>
      this.expected.forEach(({ to }) => void this.report(to)),
    ),
  );

  constructor(private readonly tell: (oldUri: string, newUri: string) => Promise<unknown>) {}

  /** Tells of the rename that this document is opening or closing for, if there is one. */
  async report(uri: vscode.Uri): Promise<void> {
    const found = this.expected.find(({ from, to }) =>
      [from, to].map(String).includes(uri.toString()),
    );
    if (found && existsSync(found.to.fsPath)) {
      this.expected = this.expected.filter((each) => each !== found);
      this.told = this.tell(found.from.toString(), found.to.toString()).catch(() => undefined);
    }
    await this.told;
  }

  dispose(): void {
    this.listeners.dispose();
  }
}

/** What is renamed may be a folder. */
function documentsIn({ oldUri, newUri }: { oldUri: vscode.Uri; newUri: vscode.Uri }) {
  return vscode.workspace.textDocuments
    .filter(({ uri }) => `${uri.toString()}/`.startsWith(`${oldUri.toString()}/`))
    .map(({ uri }) => ({
      from: uri,
      to: newUri.with({ path: newUri.path + uri.path.slice(oldUri.path.length) }),
    }));
}
