// One event: a line with its chart, which opens to its evidence.

import { exactly, wordAddress } from "./client.js";
import { h, put } from "./dom.js";
import { count, day, example, finePercent, gloss, meter, number } from "./parts.js";
import { trendChart } from "./trend.js";

export const KINDS = {
  appeared: "The word is new.",
  surged: "The word has taken off.",
  emerged: "Its share of the word's uses has risen by more than chance.",
  faded: "Its share of the word's uses has fallen away.",
  discovered: "It was always there, but only now is there enough text to tell it from the other senses.",
  split: "A rebuild has divided its uses among several senses.",
  merged: "A rebuild has joined its uses to another sense's.",
};

export const kindColour = (kind) => `var(--${kind})`;
const isOfWord = ({ event }) => event === "appeared" || event === "surged";
const tookOff = ({ began, since }) => began ?? since;

/** The sides that are the subject's own: after a split or a merge, the share is that of its heirs. */
function sidesOf({ event, into, before, after }) {
  return [event !== "discovered" && ["before", before], !into && ["after", after]].filter(Boolean);
}

function figures(event) {
  const sides = sidesOf(event).map(([, side]) => side);
  const counted = sides.every(({ of_documents }) => of_documents);
  const documents = sides.map((side) => `${number(side.documents)} of ${number(side.of_documents)}`).join(" → ");
  return h("div.figures",
    h("span", event.into && "had ", h("strong", sides.map(({ share }) => finePercent(share)).join(" → ")),
      h("small", isOfWord(event) ? " of documents" : " of uses")),
    counted && h("small", documents, !isOfWord(event) && " documents"),
  );
}

function prevalence(event, [side, { share, documents, of_documents }]) {
  const { since, until } = event;
  const dated = { before: `Before ${day(since)}`, after: until ? `From then to ${day(until)}` : "Since then" };
  const name = since ? dated[side] : `${side === "before" ? "Before" : "In"} model ${event.model}`;
  return h("div.prevalence",
    h("div.heading", h("span", name), h("strong", finePercent(share))),
    meter(share),
    of_documents > 0 &&
      h("small", `In ${number(documents)} of ${count(of_documents, "document")}`, !isOfWord(event) && " with the word"),
  );
}

function evidence(event) {
  const { word, sense, into, since, score } = event;
  const range = event.event === "faded" ? { until: day(since) } : { since: day(since), sort: "oldest" };
  const uses = wordAddress(word, { sense: !isOfWord(event) && sense, ...range });
  return [
    h("div",
      h("p", KINDS[event.event]),
      sidesOf(event).map((side) => prevalence(event, side)),
      h("p", `Raised by model ${event.model} on ${day(event.time)}`, score && `, with a score of ${number(score)}`, "."),
    ),
    h("div.examples",
      into && h("small", `Examples of ${into.join(" and ")}:`),
      event.examples.map(example),
      since && h("a", { href: uses }, range.until ? "Its uses until then" : "Its uses from then on"),
    ),
  ];
}

/** `labels` are those of its heirs. */
export function eventCard(event, labels) {
  const { word, sense, into, nature, phrases } = event;
  const ofWord = isOfWord(event);
  const heirs = into?.map((id, at) => [
    at ? "; " : "into ",
    h("a", { href: wordAddress(word, { sense: id }) }, id),
    labels[id] && [" ", h("bdi", gloss(id, labels[id]))],
  ]);
  const details = h("div.evidence", { hidden: true });
  function toggle({ currentTarget }) {
    currentTarget.ariaExpanded = details.hidden;
    put(details, details.hidden && evidence(event)).hidden = !details.hidden;
  }
  return h("li.event", { tabindex: -1, "--c": kindColour(event.event) },
    h("div.when",
      h("span.badge", nature ? `new ${nature}` : event.event),
      h("small", tookOff(event) ? day(tookOff(event)) : `model ${event.model}`),
    ),
    h("div.subject",
      h("h3", h("a", { href: wordAddress(word, { sense: !ofWord && sense }) }, ofWord ? word : sense), " ",
        !ofWord && h("span.label", gloss(sense, event.label))),
      heirs ? h("small.heirs", heirs) : h("small.phrases", phrases?.join(", ") ?? (ofWord && event.label)),
    ),
    trendChart(event, sidesOf(event), !into && (ofWord ? exactly(word) : sense), ofWord ? "documents" : "uses"),
    figures(event),
    h("button.link", { type: "button", "aria-expanded": "false", onclick: toggle }, "Evidence"),
    details,
  );
}

/** The rows of a page of news, for `pagedList`. */
export const eventRows = ({ events, labels }) =>
  events.map((own) => [JSON.stringify([own.model, own.event, own.word, own.sense, own.label, own.since]), eventCard(own, labels)]);
