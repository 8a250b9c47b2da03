// An event's small chart.

import { get } from "./client.js";
import { h, put, svg } from "./dom.js";
import { finePercent, number } from "./parts.js";

const HEIGHT = 100;
const FEW = 5;
let turn = Promise.resolve();

/** Charts are fetched one at a time, as they come into view: each reads the store. */
function whenSeen(element, work) {
  const watcher = new IntersectionObserver((entries) => {
    if (!entries.at(-1).isIntersecting) return;
    watcher.disconnect();
    turn = turn.then(() => (element.isConnected ? work() : watcher.observe(element)));
  }, { rootMargin: "200px" });
  watcher.observe(element);
}

/** A bar is { name, share, title, lit, unsure }. */
function draw(box, bars, top) {
  const columns = bars.map(({ share, title, lit, unsure }, x) => {
    const height = share && Math.max(HEIGHT * Math.min(share / top, 1), 3);
    return svg("rect", { x: x + 0.08, width: 0.84, y: HEIGHT - height, height, "data-lit": lit, "data-unsure": unsure },
      svg("title", title));
  });
  const frame = { viewBox: `0 0 ${Math.max(bars.length, 2)} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" };
  put(box, svg("svg", frame, columns), h("small", h("span", bars[0].name), bars.length > 1 && h("span", bars.at(-1).name)));
}

function drawTrend(box, points, { since, until }, unit) {
  const enough = Math.min(FEW, Math.max(...points.map(({ total }) => total)));
  const bars = points.map(({ name, start, end, count, total }) => ({
    name,
    share: total && count / total,
    title: `${name}: ${number(count)} of ${number(total)} ${unit}`,
    lit: !since || (new Date(end) > new Date(since) && !(new Date(start) >= new Date(until))),
    unsure: total < enough,
  }));
  draw(box, bars, Math.max(...bars.map(({ share, unsure }) => (unsure ? 0 : share))) || 1);
  box.dataset.periods = bars.length;
}

/** It shows the event's own `sides` until the store gives the whole timeline of `subject`, if it can. */
export function trendChart(event, sides, subject, unit) {
  const box = h("div.trend");
  const bars = sides.map(([name, { share }]) => ({ name, share, title: finePercent(share), lit: name === "after" }));
  draw(box, bars, unit === "uses" ? 1 : Math.max(...bars.map(({ share }) => share)));
  const fill = ({ points }) => points.length && drawTrend(box, points, event, unit);
  if (subject) whenSeen(box, () => get("trend", { word: subject }).then(fill, () => {}));
  return box;
}
