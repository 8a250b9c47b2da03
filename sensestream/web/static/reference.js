// The API's reference, drawn from its OpenAPI document.

import { get, withQuery } from "./client.js";
import { h } from "./dom.js";
import { heading } from "./parts.js";

function typeOf(schema) {
  const alternatives = schema.anyOf?.map(typeOf) ?? schema.enum?.map((value) => JSON.stringify(value));
  if (alternatives) return alternatives.join(" | ");
  if (schema.$ref) return schema.$ref.split("/").pop();
  if (schema.prefixItems) return `[${schema.prefixItems.map(typeOf).join(", ")}]`;
  if (schema.items) return `${typeOf(schema.items)}[]`;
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

function operation(path, method, { description, parameters = [], requestBody, responses }, word) {
  const required = parameters.filter((parameter) => parameter.required);
  const href = withQuery(path.slice(1), Object.fromEntries(required.map(({ name }) => [name, word])));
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

export async function referencePage() {
  const [api, words] = await Promise.all([get("openapi.json"), get("ambiguous", { top: 1 }).catch(() => [])]);
  const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, own]) => operation(path, method, own, words[0]?.word ?? "bass")),
  );
  const content = [
    h("div.intro",
      h("h1", "HTTP API"),
      h("p", api.info.description, " ", h("a", { href: "api/openapi.json" }, "OpenAPI document"), "."),
    ),
    h("pre.card", { tabindex: 0 }, `curl ${new URL("api/tag", location)} --json '{"text": "He plays bass."}'`),
    h("section.feed", operations),
    h("section", heading("Messages"), h("div.messages", Object.entries(api.components.schemas).map(message))),
  ];
  return { title: "API", content };
}
