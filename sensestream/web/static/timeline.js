// How many events began in each period, by kind. Choosing a period narrows the dates to it.

import { fitted, h, svg } from "./dom.js";
import { KINDS, kindColour } from "./event.js";
import { count, day, isNamed, number } from "./parts.js";

const [LEFT, TOP, PLOT, BOTTOM] = [36, 8, 84, 20];
const WIDEST = 90;
const DAY_MS = 86_400_000;

const sum = (kinds) => Object.values(kinds).reduce((total, own) => total + own, 0);

function chart(periods, width, onchoose) {
  const step = Math.min((width - LEFT) / periods.length, WIDEST);
  const most = Math.max(...periods.map(({ kinds }) => sum(kinds)));
  const gap = Math.min(step / 6, 10);
  const bars = periods.map(({ name, start, end, kinds }, index) => {
    const x = LEFT + index * step;
    const present = Object.keys(KINDS).filter((kind) => kinds[kind]);
    let y = TOP + PLOT;
    const parts = present.map((kind) => {
      const height = Math.max((PLOT * kinds[kind]) / most, 1);
      y -= height;
      return svg("rect", { x: x + gap / 2, width: step - gap, y, height, "--c": kindColour(kind) });
    });
    const label = `${name}: ${count(sum(kinds), "event")} (${present.map((kind) => `${number(kinds[kind])} ${kind}`).join(", ")})`;
    const choose = () => onchoose(day(start), day(new Date(new Date(end) - DAY_MS).toISOString()));
    const properties = { tabindex: 0, role: "button", onclick: choose, onkeydown: ({ key }) => key === "Enter" && choose() };
    return [
      present.length > 0 && svg("g", properties,
        svg("title", label),
        svg("rect.column", { x, width: step, y: TOP, height: PLOT }),
        parts,
      ),
      isNamed(periods, index, step) && svg("text", { x: x + step / 2, y: TOP + PLOT + 15, "text-anchor": "middle" }, name),
    ];
  });
  const grid = [[0, TOP + PLOT], [most, TOP]].map(([value, y]) => [
    svg("line", { x1: LEFT, x2: width, y1: y, y2: y }),
    svg("text", { x: LEFT - 6, y: y + 4, "text-anchor": "end" }, number(value)),
  ]);
  return svg("svg", { width: "100%", height: TOP + PLOT + BOTTOM, role: "group", "aria-label": "Events by when they began" }, grid, bars);
}

/** `onchoose` gets a period's first and last day. */
export const timeline = (periods, onchoose) =>
  periods.length > 0 && h("div.card", fitted(h("div.chart.timeline"), (width) => chart(periods, width, onchoose)));
