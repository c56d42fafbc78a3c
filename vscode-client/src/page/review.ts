/** A review in the order of the decision: the gain, the evidence, the hunks, then the iterations. */

import type { Hunk, Iteration, Proposal, Review } from "../protocol";
import { chart } from "./chart";
import { button, Child, element, folded, prose } from "./elements";

const NEWS: Partial<Record<Review["state"], string>> = {
  running: "Working…",
  stale: "The code was edited, so this proposal is stale. Undo the edit, or refine it anew.",
  finished: "There is no proposal.",
};

export function sections(review: Review | undefined): HTMLElement[] {
  if (!review) {
    return [
      element("p.quiet", "Select some Python, and pick Self-Refine selection from the light bulb."),
    ];
  }
  const { run, proposal, state } = review;
  const news = NEWS[state];
  const decision = element(
    "section.decision",
    element("p.quiet", `${review.name || "Selection"}: ${review.task}`),
    proposal && element("h1", proposal.headline),
    news && element(state === "stale" ? "p.warning" : "p", news),
    proposal && gains(proposal),
    proposal && evidence(run, proposal),
    element("div.buttons", ...buttons(review)),
  );
  const details = element(
    "section",
    proposal && hunks(run, proposal),
    ...(proposal ? scores(run, proposal) : []),
    review.iterations.length > 0 && element("h2", "Iterations"),
    ...review.iterations.map((each) => iteration(review, each)),
    element("p.quiet", review.summary),
  );
  return [decision, details];
}

function gains(proposal: Proposal): HTMLElement {
  const headline = proposal.headline.toLowerCase();
  const others = proposal.gains.filter(
    ({ label, before, after }) => !headline.includes(`${label} ${before} → ${after}`.toLowerCase()),
  );
  const measures = others.map(({ label, before, after }) =>
    element("li", element("span.quiet", `${label}:`), ` ${before} → `, element("strong", after)),
  );
  return element("div", element("ul.gains", ...measures), chart(proposal.chart));
}

function scores(run: string, proposal: Proposal): HTMLElement[] {
  const rows = proposal.scores.map(({ label, before, after, reasons }) =>
    folded(
      `${run} score ${label}`,
      [element("span.quiet", label), ` ${before} → `, element("strong", after)],
      element("ul.reasons", ...reasons.map((each) => prose("li", each))),
    ),
  );
  return rows.length > 0 ? [element("h2", "Scores"), element("div.scores", ...rows)] : [];
}

function evidence(run: string, { evidence: [verdict = "", ...details] }: Proposal): HTMLElement {
  const [word = ""] = /^[a-z]+/i.exec(verdict) ?? [];
  const line = [
    element(`strong.${word.toLowerCase()}`, word),
    prose("span", verdict.slice(word.length)),
  ];
  return details.length > 0
    ? element(
        "div.evidence",
        folded(`${run} evidence`, line, element("ul", ...details.map((each) => prose("li", each)))),
      )
    : element("p.evidence", ...line);
}

function buttons({ run, proposal, state }: Review): Child[] {
  const open = proposal?.hunks ?? [];
  const checked = open.filter((hunk) => hunk.checked).length;
  const isAllChecked = checked === open.length;
  const isIdle = state !== "running" && state !== "stale";
  return [
    !isAllChecked &&
      checked > 0 &&
      button("main", `Accept checked hunks (${checked} of ${open.length})`, {
        name: "accept",
        run,
        checked: true,
      }),
    !isAllChecked &&
      isIdle &&
      button(checked > 0 ? "plain" : "main", "Ask for a checkable rewrite", {
        name: "checkable",
        run,
      }),
    open.length > 0 &&
      button(isAllChecked ? "main" : "plain", "Accept all", { name: "accept", run }),
    state === "running"
      ? button("plain", "Cancel", { name: "cancel", run })
      : button("plain", open.length > 0 ? "Reject all" : "Clear", { name: "reject", run }),
    isIdle && button("plain", "Refine again…", { name: "again", run }),
  ];
}

/** A rejected hunk keeps its place, so that nothing moves under the pointer. */
function hunks(run: string, proposal: Proposal): HTMLElement {
  const all = [...proposal.hunks, ...proposal.rejected];
  all.sort((one, other) => one.line - other.line || one.number - other.number);
  return element(
    "ol.hunks",
    ...all.map((hunk) => row(run, hunk, proposal.rejected.includes(hunk))),
  );
}

function row(run: string, hunk: Hunk, isRejected: boolean): HTMLElement {
  const which = { run, hunks: [hunk.number] };
  const line = hunk.ranges[0]?.start.line ?? hunk.line - 1;
  const choices = isRejected
    ? [button("link", "Restore", { name: "restore", ...which }, hunk.title)]
    : [
        button("link", "Accept", { name: "accept", ...which }, hunk.title),
        button("link", "Reject", { name: "reject", ...which }, hunk.title),
      ];
  const doubt = hunk.interface ? "Callers can see this change." : hunk.reason;
  return element(
    isRejected ? "li.rejected" : "li",
    button("link.line", `Line ${hunk.line}`, { name: "reveal", ...which, line }),
    element(
      "div.what",
      prose("span.title", hunk.title),
      " ",
      isRejected
        ? element("span.quiet", "rejected")
        : element(hunk.checked ? "span.proved" : "span.warning", hunk.verdict),
      !isRejected && prose("div.quiet", hunk.why),
      !isRejected && !hunk.checked && prose("div.warning", doubt),
    ),
    element("div.choices", ...choices),
  );
}

function iteration(
  { run, proposal, state }: Review,
  { number, title, passing, html }: Iteration,
): HTMLElement {
  const isProposed = number === proposal?.iteration;
  const body = element("div");
  // The server has escaped all text in this, and the page's policy lets no markup run or load.
  body.innerHTML = html;
  const pick =
    passing &&
    !isProposed &&
    state !== "stale" &&
    button("link", "Propose this one", { name: "pick", run, iteration: number }, title);
  return element(
    "div.iteration",
    folded(`${run} ${number}`, [title, isProposed && element("span.quiet", " (proposed)")], body),
    pick,
  );
}
