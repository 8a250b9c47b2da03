// What several pages show in the same way.

import { wordAddress } from "./client.js";
import { h } from "./dom.js";

const COLOURS = 10;
const GOLDEN_ANGLE = 137.5;
const LABEL_LETTER = 6.5;

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const day = (time) => time?.slice(0, 10);
export const suffix = (id) => id.slice(id.indexOf("#") + 1);

/** A taught sense's label is its name, which its id already shows. */
export const gloss = (id, label) => (label === suffix(id) ? "" : label);

export const hasName = (id) => !/^\d+$/.test(suffix(id));

/** A sense in a word or two: "#2 trout", or "#fish" once it is named. */
export const nickname = ({ sense, label }) => `#${suffix(sense)}${hasName(sense) ? "" : ` ${label.split(",")[0]}`}`;

export function percent(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

/** For shares of all documents, which are often far below 1%. */
export const finePercent = (share) => (share > 0 && share < 0.01 ? `${(100 * share).toPrecision(1)}%` : percent(share));

/** What tells a line of a concordance from all others. */
export const useKey = ({ document, offset, span }) => `${offset + span[0]} ${document}`;

/** Past the style sheet's colours, each hue is far from the last, and darker or lighter by turns. */
function colourAt(place) {
  if (place < COLOURS) return `var(--sense-${place})`;
  const tone = (lightness) => `oklch(${lightness + 0.2 * (place % 2)} 0.14 ${(place * GOLDEN_ANGLE) % 360})`;
  return `light-dark(${tone(0.4)}, ${tone(0.66)})`;
}

/** Colours for one word's sense ids. They follow the ids, and so last from model to model. */
export function palette(ids) {
  const places = new Map();
  for (const id of ids.toSorted((a, b) => a.localeCompare(b, "en", { numeric: true }))) {
    let place = /^[1-9]\d{0,8}$/.test(suffix(id)) ? suffix(id) - 1 : places.size;
    const taken = new Set(places.values());
    while (taken.size < COLOURS && taken.has(place % COLOURS)) place++;
    places.set(id, places.size < COLOURS ? place % COLOURS : places.size);
  }
  return (id) => (places.has(id) ? colourAt(places.get(id)) : "var(--faint)");
}

/** The text before, in and after a span. Spans count code points, and JavaScript's strings do not. */
export function cut(text, [start, end]) {
  const points = [...text];
  return [[0, start], [start, end], [end]].map((range) => points.slice(...range).join(""));
}

export function example({ text, span, document, time }) {
  const [before, word, after] = cut(text, span);
  return h(
    "blockquote",
    h("span", before, h("mark", word), after),
    " ",
    h("cite", h("bdi", document), time && ` · ${day(time)}`),
  );
}

export const chips = (words) =>
  h("div.chips", words.map((word) => h("a.chip", { href: wordAddress(word) }, word)));

export const meter = (share) => h("span.meter", { "--share": share, "aria-hidden": "true" });

/** One bar, divided among a word's senses. */
export const spectrum = (senses, colour) =>
  h(
    "span.spectrum",
    { "aria-hidden": "true" },
    senses.map(({ sense, share }) => h("span", { "--c": colour(sense), "--share": share })),
  );

export const heading = (title, ...aside) => h("div.heading", h("h2", title), aside);
export const notice = (...message) => h("p.notice", message);
export const link = (text, onclick) => h("button.link", { type: "button", onclick }, text);
export const closer = (label, onclick) => h("button.close", { type: "button", "aria-label": label, onclick }, "×");

/** `retry` is offered unless the request itself was wrong. */
export function failure({ message, status }, retry) {
  const wrong = status >= 400 && status < 500;
  return h("p.notice.failure", h("span", { role: "alert" }, message), retry && !wrong && [" ", link("Try again", retry)]);
}

export const legend = (senses, colour) =>
  senses.length > 1 &&
  h("small.legend", senses.map((own) => h("span", { "--c": colour(own.sense) }, h("span.dot"), nickname(own))));

/** Whether there is room to name a chart's period, when each is `step` wide. */
export function isNamed(periods, index, step) {
  const every = Math.ceil((periods[0].name.length * LABEL_LETTER + 14) / step);
  return index % every === 0 && (index === 0 || index + every / 2 <= periods.length);
}
