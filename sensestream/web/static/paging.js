// A list that comes a page at a time. What it has loaded stays through a request that fails.

import { latest } from "./client.js";
import { h, put } from "./dom.js";
import { failure, notice } from "./parts.js";

const MOST_AT_ONCE = 1000;

/**
 * `fetch(offset, top)` gives a page that has `more`, and `rows(page)` its [key, element] pairs.
 * `onpage(page, offset, length, error)` hears of each, and of a first one that fails. The visit
 * keeps the length under `name`.
 */
export function pagedList(list, { name, size, visit, fetch, rows, onpage, empty }) {
  const [above, below] = [h("div.trouble"), h("div.trouble")];
  const more = h("button.more", { type: "button", hidden: true, onclick: () => load(next, size) }, `More ${name}`);
  let [next, keys] = [0, new Set()];
  list.hidden = true;

  function request(offset, top) {
    put(above);
    put(below);
    // Until a new first page has come, the next one would be of another list.
    if (!offset) list.ariaBusy = more.disabled = true;
    return fetch(offset, top);
  }
  function show(page, offset) {
    if (!offset) keys = new Set();
    const all = rows(page);
    // What has arrived since the last page pushes some of that into this one.
    const fresh = all.filter(([key]) => !keys.has(key)).map(([key, row]) => (keys.add(key), row));
    if (offset) list.append(...fresh);
    else put(list, fresh);
    if (offset) fresh[0]?.focus({ preventScroll: true });
    next = offset + all.length;
    list.ariaBusy = more.disabled = false;
    list.hidden = !keys.size;
    more.hidden = !page.more;
    put(above, !keys.size && notice(empty()));
    visit.remember(undefined, { [name]: next });
    onpage(page, offset, keys.size);
  }
  function fail(error, offset, top) {
    if (error.status === 404 && !offset) {
      put(above, notice(error.message));
      list.hidden = more.hidden = true;
    } else put(offset ? below : above, failure(error, () => load(offset, top)));
    if (!offset) onpage(null, 0, 0, error);
  }
  const load = latest(request, show, fail);
  const ready = load(0, Math.min(Math.max(visit.kept[name] ?? 0, size), MOST_AT_ONCE));
  return Object.assign(h("div.paged", above, list, below, more), { ready, reload: () => load(0, size) });
}
