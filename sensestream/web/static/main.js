// The frame: which page an address shows, the theme, and news of a new model.

import { changesPage } from "./changes.js";
import { get, latest } from "./client.js";
import { h, put } from "./dom.js";
import { homePage } from "./home.js";
import { count, failure } from "./parts.js";
import { referencePage } from "./reference.js";
import { startSearch } from "./search.js";
import { tagPage } from "./tag.js";
import { wordPage } from "./word.js";

const LOOK_EVERY_MS = 5000;
const PAGES = new Map([
  ["", homePage],
  ["word", wordPage],
  ["tag", tagPage],
  ["changes", changesPage],
  ["api", referencePage],
]);

const main = document.querySelector("main");
const news = document.getElementById("news");
let shownModel;

/** A page is a function of its address, and gives a title and content. */
async function build() {
  const [, name, rest, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s);
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.hash === `#/${name === "word" ? "" : name}` ? "page" : null;
  }
  if (!PAGES.has(name)) throw new Error("There is no such page.");
  main.ariaBusy = true;
  return PAGES.get(name)(Object.fromEntries(new URLSearchParams(query)), decodeURIComponent(rest));
}

function show({ title, content }, moved) {
  document.title = title ? `${title} · sensestream` : "sensestream";
  put(main, content).ariaBusy = false;
  if (!moved) return;
  scrollTo(0, 0);
  if (document.activeElement.id !== "query") main.focus({ preventScroll: true });
}

const route = latest(build, show, (error) => show({ content: failure(error) }, true));

function refresh() {
  put(news);
  shownModel = undefined;
  look();
}

async function look() {
  const status = await get("status").catch(() => null);
  if (!status) return;
  const { model, words, senses, documents } = status;
  const facts = model ? [`Model ${model}`, `${count(senses, "sense")} of ${count(words, "word")}`] : ["No model yet"];
  if (documents) facts.push(`${count(documents, "document")} in the store`);
  put(document.getElementById("status"), facts.join(" · "));
  if (shownModel === null && model) route();
  else if (shownModel && model !== shownModel) {
    // The page stays as it is until asked: someone may be reading it.
    const onclick = () => (refresh(), route());
    put(news, h("button.primary", { type: "button", onclick }, `Model ${model} is out. Show it`));
  }
  shownModel = model;
}

function startTheme() {
  const root = document.documentElement;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  document.getElementById("theme").addEventListener("click", () => {
    root.dataset.theme = (root.dataset.theme || system()) === "dark" ? "light" : "dark";
    localStorage.theme = root.dataset.theme === system() ? "" : root.dataset.theme;
  });
  root.dataset.theme = localStorage.theme ?? "";
}

addEventListener("hashchange", () => (refresh(), route(true)));
document.getElementById("skip").addEventListener("click", () => main.focus());
setInterval(() => document.hidden || look(), LOOK_EVERY_MS);
route();
look();
startSearch();
startTheme();
