// A game's events, as marks on the canvas and lines of the chat.

import { make } from "../dom.js";
import { pad, rectangle } from "../pad.js";

const SAID = { up: "thumb up, close", down: "thumb down, not close", "?": "?" };

export const isMark = (event) => Boolean(event.points || event.box);
export const isGuess = (event) => event.kind === "guess";

export function shape({ kind, points, box }) {
  if (box) return rectangle(box, kind === "erase" ? "erase" : "box highlight");
  // The last point twice, so that a stroke of one point is a dot.
  return make("polyline", { points: [...points, points.at(-1)].map(([x, y]) => `${x},${y}`).join(" ") });
}

export function canvas({ size, pen }, layers, hand) {
  const made = pad([size, size], "The canvas", layers, hand);
  made.setAttribute("stroke-width", pen);
  return made;
}

// The newest line is at the top, where a phone has room for it. `said` are its events, oldest first.
export function chat(own) {
  const element = make("div", { class: "chat", role: "log", "aria-label": "The chat" });
  const said = [];

  function line({ kind, role, text, end, on }) {
    const judged = on === undefined ? [] : [" (", make("bdi", {}, said.filter(isGuess)[on].text), ")"];
    const words = [`${role === own ? "you" : role}: `, make("bdi", {}, text ?? SAID[kind]), ...judged];
    return make("p", { class: kind === "guess" ? kind : "" }, make("time", {}, `${Math.round(end)} s `), ...words);
  }

  function add(events) {
    for (const each of events.filter((event) => !isMark(event))) {
      said.push(each);
      element.prepend(line(each));
      element.scrollTop = 0;
    }
  }

  function clear() {
    said.length = 0;
    element.replaceChildren();
  }

  return { element, said, add, clear };
}
