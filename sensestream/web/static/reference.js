// The API's reference, drawn from its OpenAPI document.

import { get, withQuery } from "./client.js";
import { h } from "./dom.js";
import { heading } from "./parts.js";

function typeOf(schema) {
  const alternatives = schema.anyOf?.map(typeOf) ?? schema.enum?.map((value) => JSON.stringify(value));
  if (alternatives) return alternatives.join(" | ");
  if (schema.$ref) return schema.$ref.split("/").pop();
  if (schema.prefixItems) return `[${schema.prefixItems.map(typeOf).join(", ")}]`;
  if (schema.items) return schema.items.enum ? `(${typeOf(schema.items)})[]` : `${typeOf(schema.items)}[]`;
  return schema.format ?? schema.type ?? "any";
}

const bodyOf = (message) => typeOf(message.content["application/json"].schema);

const field = (name, schema, required, description) =>
  h("div.field",
    h("code", name, !required && h("small", "?")),
    h("code.type", typeOf(schema).replace(required ? "" : " | null", ""),
      schema.default != null && ` = ${JSON.stringify(schema.default)}`),
    description && h("small", description),
  );

/** `samples` has a value for each required parameter. */
function operation(path, method, { description, parameters = [], requestBody, responses }, samples) {
  const required = parameters.filter((parameter) => parameter.required);
  const href = withQuery(path.slice(1), Object.fromEntries(required.map(({ name }) => [name, samples[name]])));
  return h("article.card.operation",
    h("div.heading",
      h("h3", h("span.badge", method), " ", h("code", path)),
      method === "get" && h("a", { href }, "Try it"),
    ),
    h("p", description),
    h("div.fields",
      parameters.map((own) => field(own.name, own.schema, own.required, own.description)),
      requestBody && h("div.field", h("small", "takes"), h("code.type", bodyOf(requestBody))),
      h("div.field", h("small", "gives"), h("code.type", bodyOf(responses[200]))),
    ),
  );
}

const message = ([name, { description, properties, required }]) =>
  h("article.card",
    h("h3", h("code", name)),
    description && h("p", description),
    h("div.fields", Object.entries(properties).map(([key, schema]) => field(key, schema, required.includes(key)))),
  );

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function examples(word) {
  const url = (name, parameters) => quoted(`${new URL(withQuery(`api/${name}`, parameters), location)}`);
  const list = '[{"id": "a", "text": "He plays bass."}, {"id": "b", "text": "We caught a bass."}]';
  const titled = [
    ["Tag a text", `curl ${url("tag")} --json '{"text": "He plays bass."}'`],
    ["Tag a list, which is faster. The answers come in the same order", `curl ${url("tag")} --json '${list}'`],
    [
      'Page through a list: raise "offset" by "top" while "more" is true',
      [0, 100].map((offset) => `curl ${url("uses", { word, top: 100, offset })}`).join("\n"),
    ],
  ];
  return titled.map(([title, code]) => h("div.recipe", h("small", title), h("pre.card", { tabindex: 0 }, code)));
}

/** A word and a document that this server has. */
async function findSamples() {
  const word = await get("ambiguous", { top: 1 }).then(([first]) => first.word).catch(() => "bass");
  const document = await get("senses", { word }).then(([first]) => first.examples[0].document).catch(() => "1");
  return { word, prefix: word, document };
}

export async function referencePage() {
  const [api, samples] = await Promise.all([get("openapi.json"), findSamples()]);
  const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, own]) => operation(path, method, own, samples)),
  );
  const content = [
    h("div.intro",
      h("h1", "HTTP API"),
      h("p", api.info.description, " ", h("a", { href: "api/openapi.json" }, "OpenAPI document"), "."),
    ),
    h("section.feed", examples(samples.word)),
    h("section.feed", operations),
    h("section", heading("Messages"), h("div.messages", Object.entries(api.components.schemas).map(message))),
  ];
  return { title: "API", content };
}
