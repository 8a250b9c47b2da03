// What a list is filtered and ordered with.

import { h } from "./dom.js";

const WHOLE_DATE = /^[12]\d{3}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01]))?)?$/;
const TYPING_PAUSE_MS = 600;

/** A row of buttons of which one is pressed. An option is [value, text, colour]. */
export function choices(label, options, chosen, onchoose) {
  const buttons = options.map(([value, text, colour]) =>
    h("button.chip", { type: "button", "--c": colour, onclick: () => choose(value) },
      colour && h("span.dot"), text),
  );
  const press = (value) =>
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", options[at][0] === value));
  const choose = (value) => {
    press(value);
    onchoose(value);
  };
  press(chosen);
  return Object.assign(h("div.chips", { role: "group", "aria-label": label }, buttons), { choose, press });
}

/** `options` are [value, text]. */
export function menu(label, options, chosen, onchoose) {
  return h("select", { "aria-label": label, onchange: ({ target }) => onchoose(target.value) },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

/** An address may hold anything, and a menu only its own options. */
export const among = (options, value) => (Object.hasOwn(options, value) ? value : undefined);

/** Tells of its text on Enter, when it is left or emptied, and at a pause if that `isWhole`. */
export function textBox(properties, value = "", onset, isWhole = () => false) {
  let pause;
  function commit() {
    clearTimeout(pause);
    if (input.value.trim() !== value) onset((value = input.value.trim()));
  }
  function oninput() {
    clearTimeout(pause);
    if (!input.value || isWhole(input.value.trim())) pause = setTimeout(commit, TYPING_PAUSE_MS);
  }
  const plain = { type: "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  const input = h("input", { ...plain, ...properties, value, oninput, onchange: commit });
  return Object.assign(input, { show: (text = "") => (input.value = value = text) });
}

/** Not the browser's own, which holds only whole days and reports a year at each of its digits. */
export function dateBox(label, value, onset) {
  const properties = { class: "date", placeholder: "yyyy-mm-dd", title: "A year, a month or a day: 2025, 2025-03, 2025-03-01" };
  const input = textBox(properties, value, onset, (text) => WHOLE_DATE.test(text));
  return Object.assign(h("label", label, input), { show: input.show });
}
