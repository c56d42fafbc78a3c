/** The runs that are open, as the server last described them. */

import * as vscode from "vscode";

import { Review } from "./protocol";

export class Reviews implements vscode.Disposable {
  private readonly open = new Map<string, Review>();
  private readonly changed = new vscode.EventEmitter<Review>();
  private focused = "";
  readonly onDidChange = this.changed.event;

  get all(): Review[] {
    return [...this.open.values()];
  }

  /** The one that was last begun or looked at. */
  get current(): Review | undefined {
    return this.open.get(this.focused) ?? this.all.at(-1);
  }

  get(run: string): Review | undefined {
    return this.open.get(run);
  }

  update(review: Review): void {
    if (!this.open.has(review.run) || review.reveal) {
      this.focused = review.run;
    }
    if (review.state === "closed") {
      this.open.delete(review.run);
    } else {
      this.open.set(review.run, review);
    }
    this.changed.fire(review);
  }

  focus(run: string): void {
    const review = this.open.get(run);
    if (review && run !== this.focused) {
      this.focused = run;
      this.changed.fire({ ...review, reveal: null });
    }
  }

  closeAll(): void {
    this.all.forEach((review) => this.update({ ...review, state: "closed", reveal: null }));
  }

  dispose(): void {
    this.changed.dispose();
  }
}
