/** The panel's script: it draws each review that it is sent, and keeps the reader's place. */

import type { Review } from "../protocol";
import { Action } from "./elements";
import { sections } from "./review";

declare function acquireVsCodeApi(): { postMessage(action: Action): void };

const editor = acquireVsCodeApi();
const main = document.querySelector("main") as HTMLElement;
const all = (selector: string, within: Element = main) => [
  ...within.querySelectorAll<HTMLElement>(selector),
];
const rowOf = (inner: Element | null) => all(".hunks > li").findIndex((row) => row.contains(inner));
let drawn = "";

function draw(review: Review | undefined): void {
  const fresh = sections(review);
  const markup = fresh.map((each) => each.outerHTML).join("");
  if (markup === drawn) {
    return;
  }
  drawn = markup;
  const opened = all("details[open] > summary").map(({ dataset }) => dataset.key);
  const focused = document.activeElement as HTMLElement | null;
  const row = rowOf(focused);
  main.replaceChildren(...fresh);
  all("summary")
    .filter(({ dataset }) => opened.includes(dataset.key))
    .forEach((summary) => summary.parentElement?.setAttribute("open", ""));
  if (document.hasFocus()) {
    const same = all("[data-key]").find(({ dataset }) => dataset.key === focused?.dataset.key);
    const choices = all(".choices > :first-child");
    const next = row < 0 ? undefined : (choices[row] ?? choices.at(-1));
    // Never a button that decides for all hunks: a key that was meant for another could press it.
    (same ?? next)?.focus({ preventScroll: true });
  }
}

window.addEventListener("message", ({ data }: MessageEvent<{ review?: Review }>) =>
  draw(data.review),
);

main.addEventListener("click", ({ target, detail }) => {
  const action = (target as Element).closest("button")?.dataset.action;
  // By the second click of a double-click, another hunk's button may have taken the place.
  if (action && detail < 2) {
    editor.postMessage(JSON.parse(action) as Action);
  }
});

window.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const choice = step && all(".choices > :first-child")[rowOf(document.activeElement) + step];
  if (choice) {
    choice.focus();
  }
  // A key that is held down must not decide one hunk after another.
  if (choice || (event.repeat && event.key === "Enter")) {
    event.preventDefault();
  }
});

// No keybinding can tell that the focus is in here.
document.addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z") {
    event.preventDefault();
    event.stopPropagation();
    editor.postMessage({ name: event.shiftKey ? "redo" : "undo" });
  }
});

editor.postMessage({ name: "loaded" });
