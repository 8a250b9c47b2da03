// The frame: which page an address shows, the theme, and news of a new model.

import { changesPage } from "./changes.js";
import { get, latest } from "./client.js";
import { h, put } from "./dom.js";
import { homePage } from "./home.js";
import { closer, count, failure } from "./parts.js";
import { referencePage } from "./reference.js";
import { startSearch } from "./search.js";
import { tagPage } from "./tag.js";
import { currentVisit, keepPage, keepPlace, keptPage, placeOf } from "./visits.js";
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
/** The page on the screen, with its visit and the model that it shows. */
let shown = {};

const tell = (message) => put(news, message && h("div.card", message, closer("Close", () => put(news))));

/**
 * A page is a function of its address, and gives a title and content. It may add `ready`, for when
 * its lists have come, and `onfirst`, for what to do on a first visit.
 */
async function build({ afresh }) {
  const [, name, rest, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s);
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.hash === `#/${name === "word" ? "" : name}` ? "page" : null;
  }
  const visit = currentVisit();
  if (!afresh && keptPage(visit)) return keptPage(visit);
  if (!PAGES.has(name)) throw Object.assign(new Error("There is no such page."), { status: 404 });
  main.ariaBusy = true;
  const asked = { query: Object.fromEntries(new URLSearchParams(query)), rest: decodeURIComponent(rest) };
  const page = await PAGES.get(name)({ ...asked, visit, redraw });
  if (placeOf(visit)) await page.ready; // or it would be too short to return to that place
  return { ...page, visit };
}

function show(page, { afresh, message }) {
  const place = placeOf(page.visit);
  const isNew = keptPage(page.visit) !== page;
  if (!page.failed) keepPage(page.visit, page);
  shown = page;
  document.title = page.title ? `${page.title} · sensestream` : "sensestream";
  put(main, page.content).ariaBusy = false;
  tell(message);
  look();
  if (!afresh && document.activeElement.id !== "query") main.focus({ preventScroll: true });
  scrollTo(0, place ?? 0);
  // The figures take their height in the next frame.
  const settle = place === null ? page.onfirst : place > 0 && (() => scrollTo(0, place));
  if (isNew && settle) requestAnimationFrame(() => requestAnimationFrame(() => shown === page && settle()));
}

function fail(error, { afresh }) {
  const [visit, complaint] = [currentVisit(), failure(error, () => redraw())];
  if (!afresh || shown.failed) return show({ content: complaint, visit, failed: true }, { afresh });
  main.ariaBusy = false;
  tell(complaint);
}

const load = latest(build, show, fail);
const leave = () => shown.visit && !shown.failed && keepPlace(shown.visit);
const route = (how) => (leave(), load(how));
/** The same address, with the newest model. */
const redraw = (message) => route({ afresh: true, message });

async function look() {
  const page = shown;
  const status = await get("status").catch(() => null);
  if (!status || page !== shown) return;
  const { model, words, senses, documents } = status;
  const facts = model ? [`Model ${model}`, `${count(senses, "sense")} of ${count(words, "word")}`] : ["No model yet"];
  if (documents) facts.push(`${count(documents, "document")} in the store`);
  put(document.getElementById("status"), facts.join(" · "));
  if (page.model === undefined) page.model = model;
  else if (page.model === null && model) redraw();
  else if (model && model !== page.model && !news.querySelector(`[data-model="${model}"]`)) {
    // The page stays as it is until asked: someone may be reading it.
    const properties = { type: "button", "data-model": model, onclick: () => redraw() };
    put(news, h("button.primary", properties, `Model ${model} is out. Show it`));
  }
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

addEventListener("hashchange", () => route({}));
addEventListener("pagehide", leave);
document.getElementById("skip").addEventListener("click", () => main.focus());
setInterval(() => document.hidden || look(), LOOK_EVERY_MS);
route({});
startSearch();
startTheme();
