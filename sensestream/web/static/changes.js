// The feed of sense events, each with its evidence.

import { get, latest, remember, withQuery, wordAddress } from "./client.js";
import { h, put } from "./dom.js";
import { choices, count, day, example, failure, meter, notice, number, palette, percent } from "./parts.js";

const PAGE = 20;
const KINDS = {
  appeared: "The word is new.",
  surged: "The word has taken off.",
  emerged: "Its share has risen by more than chance.",
  faded: "Its share has fallen away.",
  discovered: "There is now enough text to tell it from the other senses.",
  split: "Its uses now belong to",
  merged: "Its uses have joined",
};

const badge = (kind) => h("span.badge", { "data-kind": kind }, kind);
const isOfWord = ({ event }) => event === "appeared" || event === "surged";
const subject = (event) => (isOfWord(event) ? event.word : event.sense);
const address = ({ word, sense }) => wordAddress(word, { sense });

export const eventLine = (event) =>
  h("a.event-line", { href: address(event) },
    badge(event.event),
    h("strong", subject(event)),
    h("span.label", event.label),
    h("small", `${percent(event.before.share)} → ${percent(event.after.share)}`),
  );

const prevalence = (name, { share, documents, of_documents }, ofWord) =>
  h("div.prevalence",
    h("div.heading", h("span", name), h("span", h("strong", percent(share)), ofWord ? " of documents" : " of sampled uses")),
    meter(share),
    h("small", `In ${number(documents)} of ${count(of_documents, "document")}${ofWord ? "" : " with the word"}`),
  );

function eventCard(event) {
  const { word, sense, since, into } = event;
  const heirs = into?.map((id, at) => [at ? ", " : " ", h("a", { href: address({ word, sense: id }) }, id)]);
  return h("article.card.event", { "--c": palette([sense])(sense) },
    h("header",
      badge(event.event),
      h("h2", h("a", { href: address(event) }, subject(event))),
      h("span.label", event.label),
      h("small", `Model ${event.model} · ${day(event.time)}`),
    ),
    h("div",
      event.phrases && h("p.phrases", `As in: ${event.phrases.join(", ")}`),
      h("p", KINDS[event.event], heirs),
      prevalence(since ? `Before ${day(since)}` : "Before", event.before, isOfWord(event)),
      prevalence(since ? "Since then" : "After", event.after, isOfWord(event)),
    ),
    h("div.examples", event.examples.map(example)),
  );
}

export async function changesPage({ kind = "" }) {
  const feed = h("div.feed");
  const load = latest(
    (top) => get("changes", { kind, sort: "strongest", top: top + 1 }),
    (events, top) =>
      put(feed,
        events.slice(0, top).map(eventCard),
        events.length > top && h("button.more", { type: "button", onclick: () => load(top + PAGE) }, "More changes"),
        !events.length && notice(kind
          ? `No sense has ${kind === "discovered" ? "been " : ""}${kind} so far.`
          : "Nothing has changed so far. Changes show when documents have dates, or from one model to the next."),
      ),
    (error) => put(feed, failure(error)),
  );
  const kinds = [["", "all"], ...Object.keys(KINDS).map((name) => [name, name])];
  const filter = choices("Kind of change", kinds, kind, (chosen) => {
    kind = chosen;
    remember(withQuery("#/changes", { kind }));
    load(PAGE);
  });
  await load(PAGE);
  const intro = h("div.intro", h("h1", "What changed"), h("p", "Words and senses that came, went or moved, strongest first."));
  return { title: "Changes", content: [intro, filter, feed] };
}
