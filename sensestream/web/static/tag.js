// The tagging page: a text with its words marked by sense, and the reasons for each.

import { get, latest, post, remember, withQuery, wordAddress } from "./client.js";
import { h, put } from "./dom.js";
import { count, failure, gloss, meter, notice, palette, percent, suffix } from "./parts.js";

const TYPING_PAUSE_MS = 250;
const LONGEST_IN_ADDRESS = 4000;
const UNSURE = 0.6;

const colours = (mention) => palette(mention.scores.map(({ sense }) => sense));

function markedText(text, mentions, onchoose) {
  const points = [...text]; // spans count code points
  const pieces = [];
  let done = 0;
  for (const mention of mentions) {
    const { span: [start, end], sense, scores, label, confidence } = mention;
    const ambiguous = scores.length > 1;
    const properties = {
      type: "button",
      title: sense && `${sense}: ${label}`,
      "aria-pressed": "false",
      "data-sense": ambiguous && (sense ? suffix(sense) : "?"),
      "data-unsure": confidence < UNSURE,
      "--c": ambiguous && colours(mention)(sense),
      onclick: (event) => onchoose(mention, event.currentTarget),
    };
    pieces.push(points.slice(done, start).join(""));
    pieces.push(h("button.mention", properties, points.slice(start, end).join("")));
    done = end;
  }
  return h("p.tagged", { dir: "auto" }, pieces, points.slice(done).join(""));
}

function verdict(mention, senses) {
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

/** Sentences of the corpus, one for each of two senses of a word. */
async function sample() {
  const words = await get("ambiguous", { top: 24 });
  if (!words.length) throw new Error("No word has two senses yet.");
  const senses = await get("senses", { word: words[Math.floor(Math.random() * words.length)].word });
  return senses.slice(0, 2).map(({ examples }) => examples[0]?.text ?? "").join("\n");
}

export async function tagPage({ text = "" }) {
  const input = h("textarea", { "aria-label": "Text to tag", placeholder: "Type or paste a text", rows: 4, dir: "auto" });
  const [result, details] = [h("div.result"), h("aside.card.verdict", { "aria-live": "polite" })];
  const complain = (error) => (put(details), put(result, failure(error)));

  const explain = latest(
    (mention) => (mention?.scores.length > 1 ? get("senses", { word: mention.word }) : []),
    (senses, mention) => put(details, mention && verdict(mention, senses)),
    (error) => put(details, failure(error)),
  );
  function choose(mention, button) {
    result.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", false);
    button?.setAttribute("aria-pressed", true);
    explain(mention);
  }
  function show({ mentions }, sent) {
    const ambiguous = mentions.filter(({ scores }) => scores.length > 1);
    put(result, sent.trim() && (mentions.length
      ? [h("div.card", markedText(sent, mentions, choose)),
        h("small", `${count(mentions.length, "known word")}, ${ambiguous.length} with several senses. `,
          "Choose one to see why. A dashed line marks a doubtful sense.")]
      : notice("The model knows none of this text's nouns.")));
    const first = ambiguous[0] ?? mentions[0];
    choose(first, result.querySelectorAll(".mention")[mentions.indexOf(first)]);
  }
  const tag = latest((sent) => post("tag", { explain: true, enrich: "false" }, { text: sent.toWellFormed() }), show, complain);
  function update() {
    if (!input.isConnected) return; // the pause outlasted the page
    const shareable = input.value.length <= LONGEST_IN_ADDRESS;
    remember(withQuery("#/tag", { text: shareable && input.value }));
    tag(input.value);
  }

  let pause;
  input.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(update, TYPING_PAUSE_MS);
  });
  const tryOne = () => sample().then((found) => ((input.value = found), update()), complain);
  input.value = text;
  if (text) await tag(text);
  const content = [
    h("div.intro",
      h("h1", "Tag a text"),
      h("p", "Each noun that the model knows is marked with its sense as you type. ",
        h("button.link", { type: "button", onclick: tryOne }, "Try an example"), "."),
    ),
    h("div.tagging", h("div", input, result), details),
  ];
  return { title: "Tag", content };
}
