/** The parts that the page is built of. A string only ever becomes a text node. */

export interface Action {
  name:
    | "loaded"
    | "undo"
    | "redo"
    | "reveal"
    | "checkable"
    | "accept"
    | "reject"
    | "restore"
    | "again"
    | "pick"
    | "cancel";
  run?: string;
  hunks?: number[];
  checked?: boolean;
  iteration?: number;
  line?: number;
}

export type Child = Node | string | false | null | undefined;

/** The name may carry classes, as in `p.quiet`. */
export function element(name: string, ...children: Child[]): HTMLElement {
  const [tag = "", ...classes] = name.split(".");
  const made = document.createElement(tag);
  made.className = classes.join(" ");
  made.append(...children.filter((child): child is Node | string => Boolean(child)));
  return made;
}

/** With `code` set as code. */
export function prose(name: string, text: string): HTMLElement {
  const parts = text.split(/`([^`]+)`/);
  return element(name, ...parts.map((part, index) => (index % 2 ? element("code", part) : part)));
}

export function button(kind: string, label: string, action: Action, about?: string): HTMLElement {
  const made = element(`button.${kind}`, label);
  made.dataset.key = made.dataset.action = JSON.stringify(action);
  if (about) {
    made.ariaLabel = `${label}: ${about}`;
  }
  return made;
}

export function folded(key: string, title: Child[], ...children: Child[]): HTMLElement {
  const summary = element("summary", ...title);
  summary.dataset.key = key;
  return element("details", summary, ...children);
}
