// A word's uses in the store, lined up on the word.

import { get, latest } from "./client.js";
import { among, choices, dateBox, menu } from "./controls.js";
import { h, put } from "./dom.js";
import { line } from "./line.js";
import { pagedList } from "./paging.js";
import { count, heading, nickname, number, useKey } from "./parts.js";

const PAGE = 20;
const ORDERS = {
  newest: "newest first",
  oldest: "oldest first",
  confidence: "surest first",
  doubt: "most doubtful first",
  sense: "by sense",
  left: "by the words before",
  right: "by the words after",
};

/** "20 of 312 uses". Where a page does not know the total, it is counted meanwhile. */
function usesTally(selection) {
  const tally = h("small.tally", { "aria-live": "polite" });
  let [length, total] = [0, null];
  function draw() {
    if (!length) return put(tally);
    if (!total) return put(tally, `The first ${count(length, "use")}`);
    put(tally, `${number(length)} of ${total.estimated ? "about " : ""}${count(Math.max(total.uses, length), "use")}`);
  }
  const find = latest(
    (known) => (known === null ? get("count", selection()) : { uses: known }),
    (found) => ((total = found), draw()),
    draw,
  );
  function update(page, offset, shown) {
    length = shown;
    if (!offset) total = null;
    draw();
    if (page?.total !== null || !total) find(page ? page.total : 0);
  }
  return Object.assign(tally, { update });
}

/**
 * `state` holds the sense, order and dates. It is changed in place, and `onchange` told.
 * With `corrections`, each line's sense can be changed.
 */
export function concordance({ word, senses, count: seen }, { colour, state, onchange, visit, corrections }) {
  state.sort = among(ORDERS, state.sort);
  const selection = () => ({ word: state.sense || word, since: state.since, until: state.until });
  function set(changed) {
    Object.assign(state, changed);
    onchange();
    uses.reload();
  }

  const options = senses.map((own) => [own.sense, nickname(own), colour(own.sense)]);
  const filter = senses.length > 1 &&
    choices("Sense", [["", "all senses"], ...options], state.sense ?? "", (sense) => set({ sense }));
  const order = menu("Order", Object.entries(ORDERS), state.sort, (sort) => set({ sort }));
  const dates = h("div.options", { hidden: !state.since && !state.until },
    dateBox("From", state.since, (since) => set({ since })),
    dateBox("To", state.until, (until) => set({ until })),
  );
  const controls = h("div.controls", filter, h("div.options", dates, order));
  const tally = usesTally(selection);
  const uses = pagedList(h("ul.card.lines"), {
    name: "uses",
    size: PAGE,
    visit,
    fetch: (offset, top) => get("uses", { ...selection(), sort: state.sort, offset, top }),
    rows: (page) => page.uses.map((use) => [useKey(use), line(use, colour, page.senses === 1, corrections?.chooser(use))]),
    empty: () => "No use matches.",
    onpage(page, offset, length, error) {
      if (page?.uses.some(({ time }) => time)) dates.hidden = false;
      if (error?.status !== 404) section.hidden = false;
      tally.update(page, offset, length);
    },
  });
  // The page has already said that the model lacks the word. Most likely the store does too.
  const section = h("section.concordance", { hidden: !seen && dates.hidden }, heading("Concordance", tally), controls, uses, corrections);

  function jumpTo(sense) {
    filter.choose(sense);
    filter.querySelector("[aria-pressed=true]").focus({ preventScroll: true });
    section.scrollIntoView();
  }
  return Object.assign(section, { jumpTo, ready: uses.ready });
}
