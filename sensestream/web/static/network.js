// The ego network, as the server laid it out, fitted to the room that there is.

import { wordAddress } from "./client.js";
import { fitted, h, svg } from "./dom.js";
import { heading, legend } from "./parts.js";

const LETTER = 6.2;
const LINE = 25; // a dot above a name
const HALO = 30;
const LONGEST = 22;
const AREA = 275_000;
const STEPS = [-4, -3, -2, -1, 0, 1, 2, 3, 4];
const TRIES = STEPS.flatMap((down) => STEPS.map((across) => [across * 12, down * 10]))
  .sort((a, b) => Math.hypot(...a) - Math.hypot(...b));

/** Each node's place. The box is narrower than the layout's canvas, so some have to step aside. */
function place(nodes, width, height) {
  const taken = [];
  const clash = (a, b) => Math.abs(a.x - b.x) < a.half + b.half && Math.abs(a.y - b.y) < LINE;
  return nodes.map(({ word, x, y }) => {
    const letters = [...word];
    const name = letters.length > LONGEST ? `${letters.slice(0, LONGEST - 1).join("")}…` : word;
    const half = (Math.min(letters.length, LONGEST) * LETTER) / 2 + 3;
    const side = Math.max(half, HALO - 10);
    const spots = TRIES.map(([across, down]) => ({
      name,
      half,
      x: Math.min(Math.max(x * width + across, side), width - side),
      y: Math.min(Math.max(y * height + down, HALO - 6), height - HALO - 6),
    }));
    const free = spots.find((spot) => !taken.some((other) => clash(spot, other)));
    if (free) taken.push(free);
    return free ?? { ...spots[0], crowded: true };
  });
}

export function networkCard({ word, senses, nodes, edges }, colour) {
  let chosen;
  const box = fitted(h("div.figure.network"), (width) => {
    const height = Math.round(Math.min(Math.max(AREA / width, 440), 680) * Math.min(0.35 + nodes.length / 70, 1));
    const at = place(nodes, width, height);
    const lines = edges.map(({ source, target }) => {
      const sense = nodes[source].sense === nodes[target].sense && nodes[source].sense;
      const [a, b] = [at[source], at[target]];
      return svg("line", { x1: a.x, y1: a.y, x2: b.x, y2: b.y, "--c": colour(sense), "data-sense": sense });
    });
    const halos = senses.map(({ sense }) =>
      svg("g.halo", { "--c": colour(sense), "data-sense": sense },
        at.map(({ x, y }, index) => nodes[index].sense === sense && svg("circle", { cx: x, cy: y + 6, r: HALO }))),
    );
    const dots = nodes.map(({ word: own, sense }, index) => {
      const { x, y, name, crowded } = at[index];
      return svg(crowded ? "a.crowded" : "a", { href: wordAddress(own), "--c": colour(sense), "data-sense": sense },
        svg("title", sense ? `${own}, near ${sense}` : own),
        svg("circle", { cx: x, cy: y, r: 5 }),
        svg("text", { x, y: y + 16, "text-anchor": "middle" }, name),
      );
    });
    const properties = { width: "100%", height, role: "group", "aria-label": `The neighbours of ${word}` };
    return dim(svg("svg", properties, halos, lines, dots));
  });

  function dim(within) {
    for (const part of within.querySelectorAll(".halo, line, a")) {
      part.classList.toggle("dim", Boolean(chosen) && part.dataset.sense !== chosen);
    }
    return within;
  }
  const card = h("section.card", heading("Neighbours", h("small", "Similar words, coloured by sense")), box, legend(senses, colour));
  return Object.assign(card, { highlight: (sense) => ((chosen = sense), dim(box)) });
}
