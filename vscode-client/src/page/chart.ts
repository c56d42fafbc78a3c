/** Time against size, before and after, on logarithmic axes. It is small enough for the panel. */

import type { Point } from "../protocol";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [330, 80, 6, 270, 8, 62];

export function chart(points: Point[]): SVGElement | undefined {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last || first.size === last.size) {
    return undefined;
  }
  const times = points.flatMap((point) => [point.old, point.new]);
  const x = scale(first.size, last.size, LEFT, RIGHT);
  const y = scale(Math.min(...times), Math.max(...times), BOTTOM - 6, TOP);
  const upper = Math.min(y(last.old), y(last.new)) + 4;
  const lower = Math.max(y(last.old) + 4, y(last.new) + 4, upper + 13);
  const line = (side: "old" | "new", name: string, height: number) =>
    shape(
      "g",
      { class: name },
      shape("polyline", {
        points: points.map((each) => `${x(each.size)},${y(each[side])}`).join(" "),
      }),
      ...points.map((each) =>
        shape(
          "circle",
          { cx: x(each.size), cy: y(each[side]), r: 2.5 },
          shape("title", {}, `n = ${each.size.toLocaleString("en")}: ${duration(each[side])}`),
        ),
      ),
      shape("text", { x: RIGHT + 8, y: height }, name),
    );
  const size = (at: number, anchor: string, text: string) =>
    shape("text", { x: at, y: HEIGHT - 5, "text-anchor": anchor }, text);
  const isFaster = last.new <= last.old;
  return shape(
    "svg",
    {
      class: "chart",
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": `Time against size. At the largest size: ${duration(last.old)} before, ${duration(last.new)} after.`,
    },
    shape("path", { class: "grid", d: `M${LEFT} ${BOTTOM}H${RIGHT}` }),
    size(LEFT, "start", `n = ${first.size.toLocaleString("en")}`),
    size((LEFT + RIGHT) / 2, "middle", "log scales"),
    size(RIGHT, "end", last.size.toLocaleString("en")),
    line("old", "before", isFaster ? upper : lower),
    line("new", "after", isFaster ? lower : upper),
  );
}

function scale(low: number, high: number, start: number, end: number): (value: number) => number {
  return (value) => start + ((end - start) * Math.log(value / low)) / (Math.log(high / low) || 1);
}

function duration(seconds: number): string {
  const step = Math.min(3, Math.max(0, Math.ceil(-Math.log10(seconds) / 3)));
  return `${Number((seconds * 1000 ** step).toPrecision(3))} ${["s", "ms", "µs", "ns"][step]}`;
}

function shape(
  name: string,
  attributes: Record<string, string | number>,
  ...children: (Node | string)[]
): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  Object.entries(attributes).forEach(([key, value]) => made.setAttribute(key, String(value)));
  made.append(...children);
  return made;
}
