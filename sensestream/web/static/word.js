// A word's page: its senses, their neighbours, their history, their events and their uses.

import { exactly, get, withQuery, wordAddress } from "./client.js";
import { concordance } from "./concordance.js";
import { h, put } from "./dom.js";
import { corrections, senseEditor, withdrawal } from "./editing.js";
import { eventRows, KINDS } from "./event.js";
import { historyCard } from "./history.js";
import { wordCard } from "./home.js";
import { networkCard } from "./network.js";
import { pagedList } from "./paging.js";
import { chips, count, example, gloss, heading, link, nickname, notice, number, palette, percent, spectrum, suffix } from "./parts.js";

const CLASSES = { ".n": "noun", ".v": "verb", ".a": "adjective" };
const EVENTS_SHOWN = 5;
const NO_STORE = "This server has a model and no store. The concordance and the history need the stored text.";

function senseCard({ sense, label, is_a, share, related, clues, examples, phrases = [] }, colour, about, ...actions) {
  return h("article.card.sense", { tabindex: -1, "--c": colour(sense), "data-sense": sense },
    h("header",
      h("h2", h("bdi.id", { title: sense }, `#${suffix(sense)}`), " ", h("span.label", gloss(sense, label)), is_a && [" ", h("bdi.is-a", `(${is_a})`)]),
      h("span.share", { title: about }, about ? percent(share) : "only sense"),
    ),
    h("dl",
      phrases.length > 0 && [h("dt.caption", "As in"), h("dd.phrases", phrases.join(", "))],
      related.length > 0 && [h("dt.caption", "Related"), h("dd", chips(related.map(({ word }) => word)))],
      clues.length > 0 && [h("dt.caption", "Clues"), h("dd.clues", clues.join(", "))],
    ),
    examples.length > 0 && h("div.examples", examples.map(example)),
    actions,
  );
}

function reveal(part, block = "nearest") {
  if (!part) return;
  part.tabIndex = -1;
  part.focus({ preventScroll: true });
  part.scrollIntoView({ block });
}

const otherClass = ([word, uses]) =>
  h("a.chip", { href: wordAddress(word), title: word }, `the ${CLASSES[word.slice(-2)]}, ${count(uses, "use")}`);

function headword({ word, count: uses, senses, shares, also }, colour, cards, ...below) {
  const wordClass = CLASSES[word.slice(-2)];
  // A model counts a phrase where it is parsed as one; the concordance has every run of its words.
  const seen = word.includes(" ") ? `a compound in ${count(uses, "sentence")}` : `${count(uses, "use")} in this model`;
  const facts = [wordClass ?? "noun", senses.length && count(senses.length, "sense"), seen];
  return h("div.headword",
    h("div.heading",
      h("h1", wordClass ? word.slice(0, -2) : word),
      uses > 0 && h("span", facts.filter(Boolean).join(" · ")),
      Object.keys(also).length > 0 && h("div.also", h("small", "Also"), Object.entries(also).map(otherClass)),
    ),
    senses.length > 0 && spectrum(senses, colour),
    shares && h("small", shares),
    senses.length > 2 && h("nav.contents", { "aria-label": "Senses" }, senses.map((own, at) =>
      h("button", { type: "button", "--c": colour(own.sense), onclick: () => reveal(cards[at]) },
        h("span.dot"), nickname(own)),
    )),
    below,
  );
}

/** The word's events, with a button for the page's top. Both appear if there are any. */
function changes(word, visit) {
  const tally = h("small.tally");
  const jump = Object.assign(link("Changes", () => reveal(section, "start")), { hidden: true });
  const events = pagedList(h("ul.card.events"), {
    name: "events",
    size: EVENTS_SHOWN,
    visit,
    fetch: (offset, top) => get("news", { word, kind: Object.keys(KINDS), offset, top }),
    rows: eventRows,
    empty: () => "",
    onpage(page, offset, length) {
      section.hidden = jump.hidden = page?.total === 0;
      put(tally, page && `${number(length)} of ${count(page.total, "event")} · `);
    },
  });
  const all = h("a", { href: withQuery("#/changes", { word: word.replace(/\.n$/, ""), kind: "all" }) }, "With its phrases");
  const section = h("section.word-events", { hidden: true }, heading("Changes", h("small", tally, all)), events);
  return Object.assign(section, { jump, ready: events.ready });
}

/** For a word with no senses: those that it may be a typo for, or else those that start so. */
function suggestions({ word, alike }) {
  const section = h("section.suggestions", { hidden: true });
  function show(title, words) {
    put(section, heading(title), h("div.word-cards", words.map(wordCard))).hidden = !words.length;
  }
  const longer = (found) => found.filter((own) => own.senses.length && own.word.startsWith(word));
  if (alike.length) show("Words spelt like it", alike);
  else get("words", { prefix: word, top: 8 }).then((found) => show("Words that start so", longer(found)), () => {});
  return section;
}

export async function wordPage({ query: { sense, sort, since, until }, rest, visit, redraw }) {
  // An old link may name a sense that has been renamed or retired, and the server knows its fate.
  const page = await get("word", { word: sense?.includes("#") ? sense : rest });
  const { word, senses, network, stored, editable } = page;
  const state = { sense: page.chosen, sort, since, until };
  const colour = palette(senses.map((own) => own.sense));
  const asked = page.count ? exactly(word) : word;

  function onchange() {
    visit.remember(wordAddress(Object.keys(page.also).length ? asked : word, state));
    highlight();
  }
  const neighbours = network?.nodes.length > 0 && networkCard(network, colour);
  const history = stored && senses.length > 0 && historyCard(asked, senses, colour);
  const events = senses.length > 0 && changes(asked, visit);
  const teaching = editable && stored && page.count > 0 ? corrections(page, visit, redraw) : undefined;
  const uses = stored && concordance({ ...page, word: asked }, { colour, state, onchange, visit, corrections: teaching });
  const cards = senses.map((own) =>
    senseCard(own, colour, page.shares,
      uses && senses.length > 1 && link(`All uses of ${own.sense}`, () => uses.jumpTo(own.sense)),
      editable && senseEditor(own, senses, redraw),
    ),
  );
  function highlight() {
    cards.forEach((card) => (card.ariaCurrent = card.dataset.sense === state.sense));
    if (neighbours) neighbours.highlight(state.sense);
  }
  highlight();

  const jump = (text, part) => part && link(text, () => reveal(part, "start"));
  const jumps = senses.length > 0 && h("nav.jumps", { "aria-label": "On this page" },
    jump("Neighbours", neighbours), jump("Over time", history), events.jump, jump("Concordance", uses));
  const content = [
    headword(page, colour, cards, jumps, editable && page.lesson && withdrawal(page, redraw)),
    [page.fate, page.note].map((message) => message && notice(message)),
    senses.length ? h("div.columns", h("div.stack", cards), h("div.stack.side", neighbours, history)) : suggestions(page),
    events,
    uses || h("section.concordance", heading("Concordance"), notice(NO_STORE)),
  ];
  const ready = Promise.all([history.ready, events.ready, uses.ready]);
  function onfirst() {
    if (uses && (since || until)) ready.then(() => scrollY || reveal(uses, "start"));
    else reveal(cards.find((card) => card.dataset.sense === state.sense));
  }
  return { title: word, content, ready, onfirst };
}
