// The search box: a combobox that completes words.

import { exactly, get, latest, wordAddress } from "./client.js";
import { h, put } from "./dom.js";
import { count } from "./parts.js";

const input = document.getElementById("query");
const list = document.getElementById("completions");
let words = [];
let active = -1;

function open(word) {
  input.value = "";
  complete("");
  document.querySelector("main").focus({ preventScroll: true });
  location.hash = wordAddress(word);
}

function summary({ senses, count: uses }) {
  if (senses.length > 1) return count(senses.length, "sense");
  return senses[0]?.label ?? count(uses, "use");
}

function offer(found) {
  const hasTwin = (word) => found.some((other) => other.word === `${word}.v` || other.word === `${word}.a`);
  words = found.map(({ word }) => (hasTwin(word) ? exactly(word) : word));
  const options = found.map((entry, at) =>
    h("li", { id: `completion-${at}`, role: "option", onclick: () => open(words[at]) },
      h("span.word", entry.word),
      h("small", summary(entry))),
  );
  put(list, options).hidden = !found.length;
  input.ariaExpanded = found.length > 0;
  activate(-1);
}

function activate(at) {
  active = at;
  [...list.children].forEach((option, own) => (option.ariaSelected = own === at));
  input.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
}

const complete = latest(
  (prefix) => (prefix.trim() ? get("words", { prefix, top: 8 }) : []),
  offer,
  () => offer([]),
);

export function startSearch() {
  input.addEventListener("input", () => (activate(-1), complete(input.value)));
  input.addEventListener("focus", () => complete(input.value));
  input.addEventListener("blur", () => complete(""));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // a blur would close it
  input.addEventListener("keydown", (event) => {
    if (event.key === "ArrowDown") activate(active + 1 < words.length ? active + 1 : -1);
    else if (event.key === "ArrowUp") activate((active < 0 ? words.length : active) - 1);
    else if (event.key === "Escape") complete("");
    else return;
    event.preventDefault();
  });
  input.form.addEventListener("submit", (event) => {
    event.preventDefault();
    const word = words[active] ?? input.value.trim();
    if (word) open(word);
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey) return;
    if (event.target.matches("input, select, textarea")) return;
    event.preventDefault();
    input.focus();
  });
}
