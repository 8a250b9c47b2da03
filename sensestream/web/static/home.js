// Where a newcomer starts: the most ambiguous words, and the latest changes.

import { eventLine } from "./changes.js";
import { get, wordAddress } from "./client.js";
import { h } from "./dom.js";
import { count, heading, notice, palette, percent, spectrum } from "./parts.js";

const SENSES_SHOWN = 3;

export function wordCard({ word, senses }) {
  const colour = palette(senses.map(({ sense }) => sense));
  return h("a.card.word-card", { href: wordAddress(word) },
    h("div.heading", h("h3", word), h("small", count(senses.length, "sense"))),
    spectrum(senses, colour),
    h("ul", senses.slice(0, SENSES_SHOWN).map(({ sense, label, share }) =>
      h("li", { "--c": colour(sense) }, h("span.dot"), h("span.label", label), h("small", percent(share))),
    )),
  );
}

export async function homePage() {
  const [words, events] = await Promise.all([
    get("ambiguous", { top: 24 }),
    get("changes", { top: 4, sort: "strongest" }).catch(() => []),
  ]);
  const content = [
    h("div.intro",
      h("h1", "What the words mean here"),
      h("p", "These senses come from the text, with no dictionary. Look up a word, ",
        h("a", { href: "#/tag" }, "tag a text of your own"), ", or start below."),
    ),
    events.length > 0 && h("section",
      heading("Latest changes", h("a", { href: "#/changes" }, "All changes")),
      h("div.card.event-lines", events.map(eventLine)),
    ),
    h("section",
      heading("The most ambiguous words", h("small", "Common, and with senses far apart")),
      words.length
        ? h("div.word-cards", words.map(wordCard))
        : notice("No word has two senses yet. More text will bring them out."),
    ),
  ];
  return { content };
}
