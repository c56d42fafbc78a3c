/** What the server adds to LSP, as docs/protocol.md gives it. */

import { NotificationType, Range, RequestType } from "vscode-languageclient/node";

export interface Hunk {
  number: number;
  title: string;
  why: string;
  verdict: string;
  reason: string;
  interface: boolean;
  needs: number[];
  ranges: Range[];
  line: number;
  checked: boolean;
}

export interface Gain {
  label: string;
  before: string;
  after: string;
}

export interface Score extends Gain {
  reasons: string[];
}

export interface Point {
  size: number;
  old: number;
  new: number;
}

export interface Proposal {
  iteration: number;
  label: string;
  headline: string;
  gains: Gain[];
  scores: Score[];
  chart: Point[];
  evidence: string[];
  text: string;
  unchecked: Range[];
  hunks: Hunk[];
  rejected: Hunk[];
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

export interface Problem {
  message: string;
  isWarning: boolean;
  cure: "key" | "model" | "endpoint" | "timeout" | "python" | null;
}

export interface Completion {
  id: string | number;
  model: string;
  messages: { role: string; content: string }[];
  maxTokens: number;
}

export const problemNotification = new NotificationType<Problem>("sr-lsp/problem");
export const renamedNotification = new NotificationType<{ oldUri: string; newUri: string }>(
  "sr-lsp/renamed",
);
export const completeRequest = new RequestType<Completion, { text: string }, unknown>(
  "sr-lsp/complete",
);
export const completingNotification = new NotificationType<{ id: Completion["id"]; text: string }>(
  "sr-lsp/completing",
);
export const reviewNotification = new NotificationType<Review>("sr-lsp/review");
