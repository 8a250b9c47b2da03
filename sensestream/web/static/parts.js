// What several pages show in the same way.

import { wordAddress } from "./client.js";
import { h } from "./dom.js";

const COLOURS = 10;

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const day = (time) => time?.slice(0, 10);
export const suffix = (id) => id.slice(id.indexOf("#") + 1);

/** A taught sense's label is its name, which its id already shows. */
export const gloss = (id, label) => (label === suffix(id) ? "" : label);

/** A sense in two words: "#2 fish". */
export const nickname = ({ sense, label }) => `#${suffix(sense)} ${gloss(sense, label).split(",")[0]}`;

export function percent(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

/** Colours for one word's sense ids. They follow the ids, and so last from model to model. */
export function palette(ids) {
  const places = new Map();
  for (const id of ids.toSorted((a, b) => a.localeCompare(b, "en", { numeric: true }))) {
    let place = /^[1-9]\d{0,8}$/.test(suffix(id)) ? suffix(id) - 1 : places.size;
    const taken = new Set(places.values());
    while (taken.size < COLOURS && taken.has(place % COLOURS)) place++;
    places.set(id, place % COLOURS);
  }
  return (id) => (places.has(id) ? `var(--sense-${places.get(id)})` : "var(--faint)");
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
export const failure = (error) => h("p.notice.failure", { role: "alert" }, error.message);

/** A row of buttons of which one is pressed. An option is [value, text, colour]. */
export function choices(label, options, chosen, onchoose) {
  const buttons = options.map(([value, text, colour]) =>
    h("button.chip", { type: "button", "--c": colour, onclick: () => choose(value) },
      colour && h("span.dot"), text),
  );
  const press = (value) =>
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", options[at][0] === value));
  const choose = (value) => {
    press(value);
    onchoose(value);
  };
  press(chosen);
  return Object.assign(h("div.chips", { role: "group", "aria-label": label }, buttons), { choose });
}
