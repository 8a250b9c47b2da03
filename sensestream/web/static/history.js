// Each sense's share over time, as stacked bars.

import { get } from "./client.js";
import { fitted, h, put, svg } from "./dom.js";
import { count, failure, heading, isNamed, legend, percent, suffix } from "./parts.js";

const [LEFT, TOP, PLOT, VOLUME, BOTTOM] = [36, 6, 110, 28, 20];
const FOOT = TOP + PLOT + VOLUME;
const PERIODS = 48;

function reading({ name, uses, estimated, senses }, colour) {
  const shares = senses.filter(({ share }) => share).map(({ sense, share }) =>
    h("span", { "--c": colour(sense) }, h("span.dot"), h("bdi", `#${suffix(sense)}`), ` ${percent(share)}`));
  return [h("span", h("b", name), ` · ${count(uses, "use")}${estimated ? ", sampled" : ""}`), shares];
}

function chart(periods, colour, width, onpoint) {
  const step = (width - LEFT) / periods.length;
  const most = Math.max(...periods.map(({ uses }) => uses));
  const gap = Math.min(step / 6, 10);
  const grid = [0, 0.5, 1].map((share) => {
    const y = TOP + PLOT * (1 - share);
    return [
      svg("line", { x1: LEFT, x2: width, y1: y, y2: y }),
      svg("text", { x: LEFT - 6, y: y + 4, "text-anchor": "end" }, percent(share)),
    ];
  });
  const bars = periods.map((period, index) => {
    const x = LEFT + index * step;
    const column = { x: x + gap / 2, width: step - gap };
    let y = TOP + PLOT;
    const parts = period.senses.map(({ sense, share }) => {
      const height = PLOT * (share ?? 0);
      y -= height;
      return svg("rect", { ...column, y, height, "--c": colour(sense) });
    });
    const volume = Math.ceil(((VOLUME - 8) * period.uses) / most);
    const point = () => onpoint(period);
    const shares = period.senses.map(({ sense, share }) => `${sense} ${percent(share ?? 0)}`);
    const label = `${period.name}, ${count(period.uses, "use")}: ${shares.join(", ")}`;
    return svg("g", { tabindex: 0, role: "img", "aria-label": label, onpointerenter: point, onfocus: point },
      parts,
      svg("rect.volume", { ...column, y: FOOT - volume, height: volume }),
      isNamed(periods, index, step) && svg("text", { x: x + step / 2, y: FOOT + 15, "text-anchor": "middle" }, period.name),
    );
  });
  const caption = svg("text", { x: LEFT - 6, y: FOOT, "text-anchor": "end" }, "uses");
  return svg("svg", { width: "100%", height: FOOT + BOTTOM }, grid, caption, bars);
}

export function historyCard(word, senses, colour) {
  const card = h("section.card.history", heading("Over time"));
  const explain = (reason) => put(card, heading("Over time"), reason);
  function show({ period, periods, reason }) {
    const last = periods.findLast(({ uses }) => uses);
    if (!last) return explain(h("small", reason ?? "No dated document uses this word."));
    const pointed = h("small.reading", reading(last, colour));
    const point = (chosen) => put(pointed, reading(chosen, colour));
    put(card,
      heading("Over time", h("small", `Share of uses by ${period}`)),
      fitted(h("div.figure.chart"), (width) => chart(periods, colour, width, point)),
      pointed,
      legend(senses, colour),
    );
  }
  const load = () => get("history", { word, periods: PERIODS }).then(show, (error) => explain(failure(error, load)));
  return Object.assign(card, { ready: load() });
}
