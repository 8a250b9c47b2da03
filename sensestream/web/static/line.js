// One line of a concordance. It opens to its whole sentence, and to the text around that.

import { get, latest } from "./client.js";
import { h, put } from "./dom.js";
import { cut, day, failure, link, percent, suffix } from "./parts.js";

const FIRST_REACH = 400;

/** `text` starts at `offset` in the document. An end that is not among the `ends` is marked as cut. */
function passage(use, text, offset, ends) {
  const within = (span, start) => span.map((at) => Math.max(at - start, 0));
  const [earlier, sentence, later] = cut(text, within(use.sentence, offset));
  const [before, word, after] = cut(sentence, within(use.span, Math.max(use.sentence[0], offset) - use.offset));
  const mark = (at) => !ends.includes(at) && "…";
  return [
    h("span.before", h("span", mark(offset), earlier && h("span.around", earlier), before.replace(/\s/g, " "))),
    h("mark", word),
    h("span.after", h("span", after.replace(/\s/g, " "), later && h("span.around", later), mark(offset + [...text].length))),
  ];
}

async function read({ document, text, sentence: [start, end] }, reach) {
  const from = Math.max(start - reach, 0);
  const excerpt = await get("text", { document, offset: from, length: end + reach - from });
  if (excerpt.text.includes(text)) return excerpt;
  throw Object.assign(new Error("The document has changed since this line was read."), { status: 409 });
}

/** `chooser`, if there is one, takes the place of the sense's name. */
export function line(use, colour, alone, chooser) {
  const { text, offset, sense, label, confidence, document, time } = use;
  const [sentence, extra] = [h("div.sentence"), h("small.extra")];
  const offer = (reach) => put(extra, link(reach > FIRST_REACH ? "More of the text" : "The text around it", () => widen(reach)));
  const widen = latest(
    (reach) => reach !== null && read(use, reach),
    (excerpt, reach) => {
      if (!excerpt) return put(sentence, passage(use, text, offset, use.sentence));
      put(sentence, passage(use, excerpt.text, excerpt.offset, reach ? [0, excerpt.length] : use.sentence));
      if (extra.contains(window.document.activeElement)) row.focus({ preventScroll: true });
      if (reach && [...excerpt.text].length === excerpt.length) put(extra, "This is the whole document.");
      else offer(Math.max(4 * reach, FIRST_REACH));
    },
    (error, reach) => put(extra, failure(error, () => widen(reach))),
  );
  function toggle() {
    const open = row.classList.toggle("whole");
    const isCut = [...text].length < use.sentence[1] - use.sentence[0];
    if (open) offer(FIRST_REACH);
    else put(extra);
    widen(open && isCut ? 0 : null);
  }
  const isOwn = ({ target }) => !target.closest("button, select");
  const properties = {
    tabindex: 0,
    "--c": sense && colour(sense),
    onclick: (event) => isOwn(event) && getSelection().isCollapsed && toggle(),
    onkeydown: (event) => isOwn(event) && event.key === "Enter" && toggle(),
  };
  const row = h("li.line", properties,
    put(sentence, passage(use, text, offset, use.sentence)),
    h("small.about",
      chooser || (sense && h("b", { title: `${sense}: ${label}` }, h("bdi", `#${suffix(sense)}`))),
      sense && h("span.sure", { title: "Confidence" }, alone ? "only sense" : percent(confidence)),
      h("bdi.source", { title: document }, document),
      time && h("time", { datetime: time }, day(time)),
    ),
    extra,
  );
  return row;
}
