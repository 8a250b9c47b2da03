// Entries of the browser's history. Each keeps its page and its place, for Back and Forward.

const PAGES_KEPT = 30;
const pages = new Map();
let written = {};

function write(state, address) {
  history.replaceState(state, "", address);
  written = { state, href: location.href };
}

history.scrollRestoration = "manual";
// A link to the very same address empties the entry, and draws no page that would fill it again.
addEventListener("popstate", () => !history.state && location.href === written.href && write(written.state));

/** The entry that the browser is at. What it `kept` outlasts a reload too. */
export function currentVisit() {
  write({ id: `${Date.now()}-${Math.random()}`, ...history.state });
  const { id } = history.state;
  return {
    id,
    kept: history.state,
    /** Puts a page's state into its address, and `more` beside it, unless the page has been left. */
    remember(address, more) {
      if (history.state?.id === id) write({ ...history.state, ...more }, address);
    },
  };
}

export const keptPage = ({ id }) => pages.get(id);

export function keepPage({ id }, page) {
  pages.delete(id);
  pages.set(id, page);
  if (pages.size > PAGES_KEPT) pages.delete(pages.keys().next().value);
}

export const keepPlace = ({ id }) => sessionStorage.setItem(`place ${id}`, scrollY);

/** How far down the visit's page was scrolled; null on a first visit. */
export const placeOf = ({ id }) => JSON.parse(sessionStorage.getItem(`place ${id}`));
