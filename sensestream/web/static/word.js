// A word's page: its senses, their neighbours, their history and their uses.

import { eventLine } from "./changes.js";
import { get, remember, wordAddress } from "./client.js";
import { concordance } from "./concordance.js";
import { h, put } from "./dom.js";
import { historyCard } from "./history.js";
import { wordCard } from "./home.js";
import { networkCard } from "./network.js";
import { chips, count, example, gloss, heading, nickname, notice, palette, percent, spectrum, suffix } from "./parts.js";

const CLASSES = { ".v": "verb", ".a": "adjective" };
const EVENTS_SHOWN = 5;
const NO_STORE = "This server has a model and no store. The concordance and the history need the stored text.";

function senseCard({ sense, label, is_a, share, related, clues, examples, phrases = [] }, colour, about, onuses) {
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
    onuses && h("button.link", { type: "button", onclick: () => onuses(sense) }, `All uses of ${sense}`),
  );
}

function reveal(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function headword({ word, count: uses, senses, shares, also }, colour, cards) {
  const wordClass = CLASSES[word.slice(-2)];
  // A model counts a phrase where it is parsed as one; the concordance has every run of its words.
  const seen = word.includes(" ") ? `a compound in ${count(uses, "sentence")}` : `${count(uses, "use")} in this model`;
  const facts = [wordClass ?? "noun", senses.length && count(senses.length, "sense"), seen];
  return h("div.headword",
    h("div.heading",
      h("h1", wordClass ? word.slice(0, -2) : word),
      uses > 0 && h("span", facts.filter(Boolean).join(" · ")),
    ),
    Object.keys(also).length > 0 && h("div.also", h("small", "Also"), chips(Object.keys(also))),
    senses.length > 0 && spectrum(senses, colour),
    shares && h("small", shares),
    senses.length > 2 && h("nav.contents", { "aria-label": "Senses" }, senses.map((own, at) =>
      h("button", { type: "button", "--c": colour(own.sense), onclick: () => reveal(cards[at]) },
        h("span.dot"), nickname(own)),
    )),
  );
}

/** A section that appears if `coming` brings anything. */
function optional(title, coming, draw) {
  const section = h("section", { hidden: true });
  coming.then((items) => (put(section, heading(title), draw(items)).hidden = !items.length), () => {});
  return section;
}

export async function wordPage(state, typed) {
  const [, name, id] = typed.match(/^(.+?)(#.+)?$/s) ?? [];
  const page = await get("word", { word: name });
  const { word, senses, note, network, stored } = page;
  const colour = palette(senses.map(({ sense }) => sense));
  const asked = name.endsWith(".n") ? `${word}.n` : word; // alone, it might mean its verb
  if (id) state.sense = word + id;

  // An old link may name a retired sense, and the server says what became of it.
  let fate;
  if (state.sense && !senses.some(({ sense }) => sense === state.sense)) {
    fate = await get("senses", { word: state.sense }).then(() => null, (error) => error.message);
    delete state.sense;
  }

  const neighbours = network?.nodes.length > 0 && networkCard(network, colour);
  const uses = stored && concordance({ ...page, word: asked }, colour, state, () => {
    remember(wordAddress(asked, state));
    highlight();
  });
  const cards = senses.map((sense) => senseCard(sense, colour, page.shares, stored && senses.length > 1 && uses.jumpTo));
  function highlight() {
    cards.forEach((card) => (card.ariaCurrent = card.dataset.sense === state.sense));
    if (neighbours) neighbours.highlight(state.sense);
  }
  highlight();
  requestAnimationFrame(() => reveal(cards.find((card) => card.dataset.sense === state.sense)));

  const content = [
    headword(page, colour, cards),
    [fate, note].map((message) => message && notice(message)),
    senses.length
      ? h("div.columns", h("div.stack", cards), h("div.stack.side", neighbours, stored && historyCard(asked, colour)))
      : optional("Words that start so", get("words", { prefix: word, top: 8 }).then(withSenses),
        (words) => h("div.word-cards", words.map(wordCard))),
    senses.length > 0 && optional("Changes", get("changes", { word: asked, top: EVENTS_SHOWN, sort: "strongest" }),
      (events) => h("div.card.event-lines", events.map(eventLine))),
    uses || h("section.concordance", heading("Concordance"), notice(NO_STORE)),
  ];
  return { title: word, content };
}

const withSenses = (words) => words.filter(({ senses }) => senses.length);
