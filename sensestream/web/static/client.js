// The API's calls, and the explorer's own addresses. Both are relative, to work behind a proxy.

/** Empty values are left out, and a list repeats its name. */
export function withQuery(path, parameters = {}) {
  const given = Object.entries(parameters)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value || value === 0);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

async function call(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer. Is sensestream serve still running?");
  });
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  const message = body.error ?? `The server answered with status ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const get = (name, parameters) => call(withQuery(`api/${name}`, parameters));

export const post = (name, parameters, body) =>
  call(withQuery(`api/${name}`, parameters), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    referrerPolicy: "same-origin", // or a browser may hide the origin, by which an edit is let in
    body: JSON.stringify(body),
  });

export const wordAddress = (word, parameters) =>
  withQuery(`#/word/${encodeURIComponent(word)}`, parameters);

/** A word as the server spelt it. A bare noun might be taken for its commoner verb. */
export const exactly = (word) => (/\.[va]$/.test(word) ? word : `${word}.n`);

/** A function that runs `work`, and calls `show` only if no later call has overtaken it. */
export function latest(work, show, fail) {
  let calls = 0;
  return async (...given) => {
    const own = ++calls;
    try {
      const result = await work(...given);
      if (own === calls) show(result, ...given);
    } catch (error) {
      if (own === calls) fail(error, ...given);
    }
  };
}
