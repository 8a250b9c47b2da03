// Pages are built from nodes and never from markup, so a corpus's text can only ever be text.

function fill(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

/** Replace an element's children. Lists are flattened; false, null and undefined are left out. */
export function put(element, ...children) {
  const nodes = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child || child === 0) nodes.append(child);
  element.replaceChildren(nodes);
  return element;
}

function builder(create) {
  return (selector, ...children) => {
    const [name, ...classes] = selector.split(".");
    const element = create(name);
    element.classList.add(...classes);
    return fill(element, children[0]?.constructor === Object ? children.shift() : {}, children);
  };
}

/** h("a.chip", { href }, "text"), with or without the properties. */
export const h = builder((name) => document.createElement(name));
export const svg = builder((name) => document.createElementNS("http://www.w3.org/2000/svg", name));

/** Draw at the box's own width, and again when that changes, so that text keeps its size. */
export function fitted(box, draw) {
  let drawn = 0;
  new ResizeObserver(([{ contentRect }]) => {
    const width = Math.floor(contentRect.width);
    if (!width || width === drawn) return;
    drawn = width;
    requestAnimationFrame(() => put(box, draw(width)));
  }).observe(box);
  return box;
}
