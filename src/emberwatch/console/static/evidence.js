// Why an incident alarmed: the strength of each look, and the evidence that it added up to.

import { el, hint, svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM, RIGHT] = [420, 190, 24, 18, 24, 14];
const HIGHEST = 3;

export function evidencePlot(points) {
  if (!points.length) return hint("No evidence was stored.");
  const first = Math.floor(Math.min(points[0][0], -2));
  const last = Math.ceil(Math.max(points.at(-1)[0], 2));
  const x = (time) => LEFT + ((time - first) / (last - first)) * (WIDTH - LEFT - RIGHT);
  const y = (value) => HEIGHT - BOTTOM - (Math.min(value, HIGHEST) / HIGHEST) * (HEIGHT - BOTTOM - TOP);
  const step = Math.ceil((last - first) / 7);
  const ticks = [];
  for (let time = Math.ceil(first / step) * step; time <= last; time += step) ticks.push(time);
  const trace = (column) => points.map((point) => [x(point[0]), y(point[column])]).join(" ");
  const label = `The evidence reached the alarm level ${-points[0][0]} seconds after the first look.`;
  return [
    svg("svg", { class: "plot", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
      [0, 1, 2, 3].map((value) => [
        svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value), class: value === 1 && "bar" }),
        svg("text", { x: LEFT - 12, y: y(value) + 4 }, value === HIGHEST ? "3+" : value),
      ]),
      ticks.map((time) => svg("text", { x: x(time), y: HEIGHT - 6 }, `${time} s`)),
      svg("line", { x1: x(0), x2: x(0), y1: TOP - 4, y2: y(0), class: "bar" }),
      svg("text", { x: x(0), y: 10 }, "alarm"),
      points.map(([time, strength]) => svg("circle", { cx: x(time), cy: y(strength), r: 2.2 })),
      svg("polyline", { points: trace(2) })),
    hint("Each dot is the ", el("b", {}, "strength"), " of one look. Looks above 1 add to the ",
      el("b", {}, "evidence"), ", the line, which alarms when it reaches 1."),
  ];
}
