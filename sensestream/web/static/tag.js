// The tagging page: a text with its words marked by sense.

import { exactly, get, latest, post, withQuery } from "./client.js";
import { h, put } from "./dom.js";
import { closer, count, failure, link, notice, number, suffix } from "./parts.js";
import { colours, verdict } from "./verdict.js";

const TYPING_PAUSE_MS = 250;
const LONGEST_IN_ADDRESS = 4000;
const UNSURE = 0.6;
const NOT_IN_ADDRESS = `The text has over ${number(LONGEST_IN_ADDRESS)} characters, so the address does not hold it. ` +
  "This tab keeps it, but a link or a bookmark will not.";

/** For a visit that comes with no text. */
let lastText = "";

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
      onclick: () => onchoose(mention),
    };
    pieces.push(points.slice(done, start).join(""));
    pieces.push(h("button.mention", properties, points.slice(start, end).join("")));
    done = end;
  }
  return h("p.tagged", { dir: "auto" }, pieces, points.slice(done).join(""));
}

/** Sentences of the corpus, one for each of two senses of a word. */
async function sample() {
  const words = await get("ambiguous", { top: 24 });
  if (!words.length) throw new Error("No word has two senses yet.");
  const senses = await get("senses", { word: words[Math.floor(Math.random() * words.length)].word });
  return senses.slice(0, 2).map(({ examples }) => examples[0]?.text ?? "").join("\n");
}

/** The reasons for one mention. On a narrow screen they cover the text, and so are `asked` for. */
function reasonsPanel(onclose) {
  const panel = h("aside.card.verdict", { "aria-live": "polite" });
  const fill = (content) => put(panel, content && [closer("Close the reasons", onclose), content]);
  const load = latest(
    (mention) => (mention?.scores.length > 1 ? get("senses", { word: exactly(mention.word) }) : []),
    (senses, mention) => fill(mention && verdict(mention, senses)),
    (error, mention) => fill(failure(error, () => load(mention))),
  );
  const explain = (mention, asked) => (panel.classList.toggle("asked", asked), load(mention));
  return Object.assign(panel, { explain });
}

/** `at` is where the chosen noun starts. */
export function tagPage({ query: { text, at }, visit }) {
  const input = h("textarea", { "aria-label": "Text to tag", placeholder: "Type or paste a text", rows: 4, dir: "auto" });
  const [result, trouble, waiting] = [h("div.result"), h("div.trouble"), h("small", { role: "status" })];
  const unshared = h("small.unshared", NOT_IN_ADDRESS);
  const offer = h("span", link("Try an example", tryExample), ".");
  const reasons = reasonsPanel(() => choose());
  let [mentions, example, pause] = [[], "", undefined];
  // An example takes the place of nothing but another.
  const isOwn = () => input.value.trim() && input.value !== example;

  function keep() {
    lastText = input.value;
    unshared.hidden = lastText.length <= LONGEST_IN_ADDRESS;
    offer.hidden = Boolean(isOwn());
    visit.remember(withQuery("#/tag", { text: unshared.hidden && lastText, at }), { text: lastText });
  }
  function mark(mention, asked) {
    result.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", false);
    const button = result.querySelectorAll(".mention")[mentions.indexOf(mention)];
    button?.setAttribute("aria-pressed", true);
    reasons.explain(mention, asked);
    return button;
  }
  function choose(mention) {
    at = mention?.span[0];
    keep();
    mark(mention, true)?.scrollIntoView({ block: "nearest" }); // clear of the reasons
  }
  function wait(busy) {
    put(waiting, busy && "Tagging…");
    if (busy) result.ariaBusy = true;
  }
  function show(answer, sent) {
    ({ mentions } = answer);
    const ambiguous = mentions.filter(({ scores }) => scores.length > 1);
    put(result, sent.trim() && (mentions.length
      ? [h("div.card", markedText(sent, mentions, choose)),
        h("small", `${count(mentions.length, "known word")}, ${ambiguous.length} with several senses. `,
          "Choose one to see why. A dashed line marks a doubtful sense.")]
      : notice("The model knows none of this text's nouns.")));
    result.ariaBusy = sent !== input.value;
    wait(sent !== input.value);
    const chosen = mentions.find(({ span }) => span[0] === Number(at));
    mark(chosen ?? ambiguous[0] ?? mentions[0], Boolean(chosen));
  }
  const complain = (error, retry) => (wait(false), put(trouble, failure(error, retry)));
  const tag = latest(
    (sent) => post("tag", { explain: true, enrich: "false" }, { text: sent.toWellFormed() }),
    show,
    (error) => complain(error, update),
  );
  function update() {
    clearTimeout(pause);
    keep();
    put(trouble);
    wait(true);
    return tag(input.value);
  }
  async function tryExample() {
    const found = await sample().catch((error) => void complain(error, tryExample));
    if (found === undefined || isOwn()) return;
    [input.value, example, at] = [found, found, undefined];
    update();
  }

  input.addEventListener("input", ({ inputType }) => {
    at = undefined;
    offer.hidden = Boolean(isOwn());
    wait(true);
    clearTimeout(pause);
    // Browsers limit how often an address may change, so typing waits for a pause.
    if (/^insertFrom/.test(inputType)) update();
    else pause = setTimeout(update, TYPING_PAUSE_MS);
  });
  input.addEventListener("change", keep);
  input.value = visit.kept.text ?? text ?? lastText;
  const ready = input.value ? update() : Promise.resolve(keep());
  const content = [
    h("div.intro",
      h("h1", "Tag a text"),
      h("p", "Each noun that the model knows is marked with its sense as you type. ", offer),
    ),
    h("div.tagging", { onkeydown: ({ key }) => key === "Escape" && choose() },
      h("div", input, h("div.heading.under", unshared, waiting), trouble, result),
      reasons,
    ),
  ];
  const onfirst = () => at && ready.then(() => scrollY || result.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" }));
  return { title: "Tag", content, ready, onfirst };
}
