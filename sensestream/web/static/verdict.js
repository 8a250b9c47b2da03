// Why a use got its sense.

import { wordAddress } from "./client.js";
import { h } from "./dom.js";
import { gloss, meter, palette, percent, suffix } from "./parts.js";

export const colours = (mention) => palette(mention.scores.map(({ sense }) => sense));

export function verdict(mention, senses) {
  const { word, sense, label, confidence, scores, clues, reason } = mention;
  const colour = colours(mention);
  const labels = new Map(senses.map((own) => [own.sense, own.label]));
  const why = clues?.length
    ? h("div.chips", clues.map((clue) => h("span.chip", clue)))
    : h("small", scores.length < 2 ? "None were needed."
      : reason === "no evidence" ? "Nothing nearby tells, so this is its commonest sense."
      : "No single word stands out.");
  return h("div", { "--c": colour(sense) },
    h("div.heading",
      h("h2", h("a", { href: wordAddress(word, { sense }) }, sense ?? word)),
      h("span.confidence", scores.length > 1 ? [h("strong", percent(confidence)), " confidence"] : "its only sense"),
    ),
    h("p.label", sense ? gloss(sense, label) : `No sense is given: ${reason}.`),
    h("h3.caption", "Clues"),
    why,
    scores.length > 1 && [
      h("h3.caption", "All its senses"),
      h("ul.scores", scores.map(({ sense: id, score }) =>
        h("li", { "--c": colour(id) },
          h("span.label", h("b", `#${suffix(id)}`), " ", gloss(id, labels.get(id))),
          h("small", percent(score)),
          meter(score)),
      )),
    ],
  );
}
