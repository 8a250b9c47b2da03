// Where a newcomer starts: the most ambiguous words, and the strongest news.

import { get, wordAddress } from "./client.js";
import { h } from "./dom.js";
import { eventCard } from "./event.js";
import { count, heading, notice, palette, percent, spectrum } from "./parts.js";

const SENSES_SHOWN = 3;
const NEWS_SHOWN = 4;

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
  const [words, news] = await Promise.all([
    get("ambiguous", { top: 24 }),
    get("news", { top: NEWS_SHOWN }).catch(() => null),
  ]);
  const content = [
    h("div.intro",
      h("h1", "What the words mean here"),
      h("p", "These senses come from the text, with no dictionary. Look up a word, ",
        h("a", { href: "#/tag" }, "tag a text of your own"), ", or start below."),
    ),
    news?.total > 0 && h("section",
      heading("The strongest news", h("a", { href: "#/changes" }, `All ${count(news.total, "event")}`)),
      h("ul.card.events", news.events.map((event) => eventCard(event, news.labels))),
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
