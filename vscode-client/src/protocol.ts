/** The `sr-lsp/review` notification, as docs/protocol.md gives it. */

import { NotificationType, Range } from "vscode-languageclient/node";

export interface Hunk {
  number: number;
  title: string;
  why: string;
  verdict: string;
  reason: string;
  interface: boolean;
  needs: number[];
  ranges: Range[];
}

export interface Proposal {
  iteration: number;
  label: string;
  evidence: string[];
  text: string;
  hunks: Hunk[];
}

export interface Iteration {
  number: number;
  title: string;
  passing: boolean;
  html: string;
}

export interface Review {
  run: string;
  uri: string;
  version: number;
  task: string;
  name: string;
  state: "running" | "proposed" | "stale" | "finished" | "closed";
  reveal: "ready" | "asked" | null;
  summary: string;
  iterations: Iteration[];
  proposal: Proposal | null;
}

export const reviewNotification = new NotificationType<Review>("sr-lsp/review");
