// A word's uses in the store, lined up on the word.

import { get, latest } from "./client.js";
import { h, put } from "./dom.js";
import { choices, count, cut, day, failure, heading, nickname, notice, number, percent, suffix } from "./parts.js";

const PAGE = 20;
const ORDERS = {
  newest: "newest first",
  oldest: "oldest first",
  confidence: "surest first",
  doubt: "most doubtful first",
  left: "by the words before",
  right: "by the words after",
};

function line({ text, span, sense, label, confidence, document, time }, colour, alone) {
  const [before, word, after] = cut(text.replace(/\s/g, " "), span);
  const toggle = () => row.classList.toggle("whole");
  const properties = {
    tabindex: 0,
    "--c": sense && colour(sense),
    onclick: () => getSelection().isCollapsed && toggle(),
    onkeydown: ({ key }) => key === "Enter" && toggle(),
  };
  const row = h("li.line", properties,
    h("div.sentence", h("span.before", h("span", before)), h("mark", word), h("span.after", h("span", after))),
    h("small.about",
      sense && [
        h("b", { title: `${sense}: ${label}` }, h("bdi", `#${suffix(sense)}`)),
        h("span.sure", { title: "Confidence" }, alone ? "only sense" : percent(confidence)),
      ],
      h("bdi.source", { title: document }, document),
      time && h("time", { datetime: time }, day(time)),
    ),
  );
  return row;
}

/** `state` holds the sense, order and dates. It is changed in place, and `onchange` told. */
export function concordance({ word, senses, count: seen }, colour, state, onchange) {
  const [tally, body, lines] = [h("small", { "aria-live": "polite" }), h("div"), h("ul.card.lines")];
  const more = h("button.more", { type: "button", onclick: () => load(lines.children.length) }, "More uses");

  function show(page, offset) {
    const rows = page.uses.map((use) => line(use, colour, page.senses === 1));
    if (offset) lines.append(...rows);
    else put(body, rows.length ? [put(lines, rows), more] : notice("No use matches."));
    if (offset) rows[0]?.focus({ preventScroll: true });
    if (page.uses.some(({ time }) => time)) dates.hidden = false;
    more.hidden = !page.more;
    body.ariaBusy = false;
    const shown = offset + rows.length;
    put(tally, page.total === null ? `The first ${count(shown, "use")}` : `${number(shown)} of ${count(page.total, "use")}`);
  }
  const load = latest(
    (offset) => {
      const { sense, sort, since, until } = state;
      body.ariaBusy = true;
      return get("uses", { word: sense || word, sort, since, until, offset, top: PAGE });
    },
    show,
    (error) => {
      put(tally);
      put(body, error.status === 404 ? notice(error.message) : failure(error)).ariaBusy = false;
      controls.hidden = error.status === 404 && !seen;
    },
  );
  function set(name, value) {
    state[name] = value;
    onchange();
    load(0);
  }

  const options = senses.map((own) => [own.sense, nickname(own), colour(own.sense)]);
  const filter = senses.length > 1 &&
    choices("Sense", [["", "all senses"], ...options], state.sense ?? "", (sense) => set("sense", sense));
  const order = h("select", { "aria-label": "Order", onchange: () => set("sort", order.value) },
    Object.entries(ORDERS).map(([value, text]) => h("option", { value, selected: value === state.sort }, text)));
  const date = (name, text) =>
    h("label", text, h("input", { type: "date", value: state[name], onchange: ({ target }) => set(name, target.value) }));
  const dates = h("div.options", { hidden: !state.since && !state.until }, date("since", "From"), date("until", "To"));
  const controls = h("div.controls", filter, h("div.options", dates, order));
  const section = h("section.concordance", heading("Concordance", tally), controls, body);
  load(0);

  function jumpTo(sense) {
    filter.choose(sense);
    filter.querySelector("[aria-pressed=true]").focus({ preventScroll: true });
    section.scrollIntoView();
  }
  return Object.assign(section, { jumpTo });
}
