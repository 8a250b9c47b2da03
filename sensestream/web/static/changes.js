// The news: a timeline and a list of events, filtered by kind, word and dates.

import { get, withQuery } from "./client.js";
import { among, choices, dateBox, menu, textBox } from "./controls.js";
import { h, put } from "./dom.js";
import { eventRows, KINDS, kindColour } from "./event.js";
import { pagedList } from "./paging.js";
import { count, link, number } from "./parts.js";
import { timeline } from "./timeline.js";

const PAGE = 20;
const NEWS = ["appeared", "surged", "emerged", "faded"];
/** The kinds that each button stands for. */
const GROUPS = { "": NEWS, ...Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, [kind]])), all: Object.keys(KINDS) };
const TITLES = { "": "all news", all: "everything" };
const ORDERS = { "": "strongest first", latest: "latest first" };
const RAISED = { "": "raised at any time", "1d": "raised in the last day", "1w": "raised in the last week", "1mo": "raised in the last month" };
const NOTHING_YET = "Nothing has changed so far. Changes show when documents have dates, or from one model to the next.";

export function changesPage({ query, visit }) {
  const { word, since, until } = query;
  const state = { word, kind: among(GROUPS, query.kind), since, until, raised: among(RAISED, query.raised), sort: among(ORDERS, query.sort) };
  const isNarrowed = () => Boolean(state.word || state.kind || state.since || state.until || state.raised);
  function set(changed) {
    visit.remember(withQuery("#/changes", Object.assign(state, changed)));
    clear.hidden = !isNarrowed();
    feed.reload();
  }

  const counts = Object.fromEntries(Object.keys(GROUPS).map((name) => [name, h("small")]));
  const buttons = Object.keys(GROUPS).map((name) => [name, [TITLES[name] ?? name, " ", counts[name]], name in KINDS && kindColour(name)]);
  const kinds = choices("Kind of change", buttons, state.kind ?? "", (kind) => set({ kind }));
  const words = textBox({ class: "words", "aria-label": "Words", placeholder: "Words, with commas between" }, word, (text) => set({ word: text }));
  const from = dateBox("Began from", since, (text) => set({ since: text }));
  const to = dateBox("to", until, (text) => set({ until: text }));
  const raised = menu("When raised", Object.entries(RAISED), state.raised, (value) => set({ raised: value }));
  const order = menu("Order", Object.entries(ORDERS), state.sort, (sort) => set({ sort }));
  function zoom(first, last) {
    from.show(first);
    to.show(last);
    set({ since: first, until: last });
  }
  const clear = link("Clear the filters", () => {
    words.show();
    kinds.press((raised.value = ""));
    Object.assign(state, { word: "", kind: "", raised: "" });
    zoom();
  });
  clear.hidden = !isNarrowed();

  const [chart, tally] = [h("div.overview"), h("small.tally", { "aria-live": "polite" })];
  function onpage(page, offset, length) {
    put(tally, page?.total > 0 && `${number(length)} of ${count(page.total, "event")}`);
    if (offset) return;
    put(chart, page && timeline(page.periods, zoom));
    for (const [name, own] of Object.entries(GROUPS)) {
      put(counts[name], page && number(own.reduce((total, kind) => total + page.kinds[kind], 0)));
    }
  }
  const fetch = (offset, top) =>
    get("news", {
      word: state.word?.split(",").map((own) => own.trim()),
      phrases: true,
      kind: GROUPS[state.kind ?? ""],
      began: (state.since || state.until) && `${state.since ?? ""}..${state.until ?? ""}`,
      since: state.raised,
      sort: state.sort,
      offset,
      top,
    });
  const empty = () => (isNarrowed() ? "No event matches." : NOTHING_YET);
  const feed = pagedList(h("ul.card.events"), { name: "events", size: PAGE, visit, fetch, rows: eventRows, onpage, empty });

  const content = [
    h("div.intro", h("h1", "What changed"), h("p", "Words that took off, and senses that came, went or were redrawn.")),
    h("section.changes",
      h("div.controls", kinds),
      h("div.controls", h("div.options", words, from, to, raised), order),
      chart,
      h("div.heading", tally, clear),
      feed,
    ),
  ];
  return { title: "Changes", content, ready: feed.ready };
}
