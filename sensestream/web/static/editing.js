// What `serve --edit` adds to a word's page. Each change publishes a model, and the page is redrawn.

import { post } from "./client.js";
import { menu } from "./controls.js";
import { h, put } from "./dom.js";
import { count, failure, hasName, link, nickname, suffix, useKey } from "./parts.js";

const nameBox = (label, value) =>
  h("input", { type: "text", "aria-label": label, placeholder: label, required: true, maxlength: 100, value });

/** `send` makes the change and says what it did. If it fails, the form stays as it was filled in. */
function form(fields, action, send, redraw) {
  const outcome = h("div.outcome");
  const button = h("button.more", action);
  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    put(outcome, h("small", { role: "status" }, "Publishing a model…"));
    try {
      const message = await send();
      if (message && button.isConnected) await redraw(message);
      put(outcome);
    } catch (error) {
      put(outcome, failure(error));
    }
    button.disabled = false;
  }
  return h("form.edit", { onsubmit }, fields, button, outcome);
}

async function publish(change, body, done) {
  const { model } = await post(`edit/${change}`, {}, body);
  return `${done} This is model ${model}.`;
}

/** Naming and merging, for a sense's card. */
export function senseEditor({ sense }, senses, redraw) {
  const others = senses.filter((other) => other.sense !== sense);
  const name = nameBox("A name", hasName(sense) && suffix(sense));
  const target = menu("The sense to merge it into", others.map((other) => [other.sense, nickname(other)]), "", () => {});
  const rename = () => publish("name", { sense, name: name.value }, `${sense} is named “${name.value.trim()}”.`);
  const merge = () => publish("merge", { senses: [target.value, sense] }, `${sense} is merged into ${target.value}.`);
  return h("details.editor",
    h("summary", others.length ? "Name or merge" : "Name"),
    form(name, "Name it", rename, redraw),
    others.length > 0 && form(target, "Merge it into that", merge, redraw),
  );
}

/** Gives a word its induced senses back. */
export function withdrawal({ word, lesson }, redraw) {
  const lost = lesson === "taught" ? "all that was taught" : "all names and merges";
  const withdraw = () =>
    confirm(`Withdraw ${lost} of “${word}”? This cannot be undone.`) &&
    publish("withdraw", { word }, `“${word}” has its induced senses back.`);
  return form(h("small", `Its senses were ${lesson === "taught" ? "taught" : "named or merged"}.`), "Withdraw that", withdraw, redraw);
}

/** The corrected lines of a concordance, and a bar to teach them from. The visit keeps them till then. */
export function corrections({ word, senses, lesson }, visit, redraw) {
  const lines = new Map(visit.kept.corrections);
  const options = new Map(senses.map((own) => [own.sense, nickname(own)]));
  const choosers = new Set();
  for (const { sense } of lines.values()) if (!options.has(sense)) options.set(sense, `#${suffix(sense)}`);

  function chooser(use) {
    const { document, text, span, sense } = use;
    const select = menu("Correct its sense", [], "", (chosen) => {
      if (chosen === (sense ?? "")) lines.delete(useKey(use));
      else lines.set(useKey(use), { document, text, span, sense: chosen });
      update();
    });
    function draw() {
      const chosen = lines.get(useKey(use))?.sense ?? sense;
      const own = sense ? [...options] : [["", "no sense"], ...options];
      put(select, own.map(([value, name]) => h("option", { value, selected: value === chosen }, name)));
      select.classList.toggle("corrected", lines.has(useKey(use)));
    }
    choosers.add(draw);
    draw();
    return select;
  }

  const [tally, name] = [h("span"), nameBox("A new sense's name")];
  async function teach() {
    const done = `“${word}” has learnt from ${count(lines.size, "correction")}.`;
    const message = await publish("teach", { word, corrections: [...lines.values()] }, done);
    discard();
    return message;
  }
  const discard = () => (lines.clear(), update());
  const pending = form([tally, link("Discard", discard)], "Teach", teach, redraw);
  function addSense(event) {
    event.preventDefault();
    const typed = name.value.trim();
    if (typed) options.set(typed, `#${typed}`);
    name.value = "";
    update();
  }
  const hint = h("small", "To teach, choose the right sense beside a line.",
    lesson !== "taught" && senses.length > 0 && " Taught senses then stand in place of the induced ones.");
  const bar = h("div.card.corrections", hint, h("form.edit", { onsubmit: addSense }, name, h("button.more", "Add it")), pending);
  function update() {
    choosers.forEach((draw) => draw());
    put(tally, `${count(lines.size, "line")} corrected`);
    pending.hidden = !lines.size;
    bar.classList.toggle("pending", (hint.hidden = lines.size > 0));
    visit.remember(undefined, { corrections: [...lines] });
  }
  update();
  return Object.assign(bar, { chooser });
}
