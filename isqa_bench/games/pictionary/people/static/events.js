// Shows an episode's events, as marks on the canvas and lines of the chat.

import { make } from "../dom.js";
import { pad, rectangle } from "../pad.js";

const LABELS = { up: "thumb up, close", down: "thumb down, not close", "?": "?" };

export const isMark = (event) => Boolean(event.points || event.box);
export const isGuess = (event) => event.kind === "guess";

export function shape({ kind, points, box }) {
  if (box) return rectangle(box, kind === "erase" ? "erase" : "box highlight");
  // The last point is repeated, so that a stroke of one point is a dot.
  return make("polyline", { points: [...points, points.at(-1)].map(([x, y]) => `${x},${y}`).join(" ") });
}

export function canvas({ size, pen }, layers, tool) {
  const surface = pad([size, size], "The canvas", layers, tool);
  surface.setAttribute("stroke-width", pen);
  return surface;
}

// The newest line is at the top, where a phone has room for it. `history` holds its events, oldest first.
export function chat(myRole) {
  const element = make("div", { class: "chat", role: "log", "aria-label": "The chat" });
  const history = [];

  function line({ kind, role, text, end, on }) {
    const rated = on === undefined ? [] : [" (", make("bdi", {}, history.filter(isGuess)[on].text), ")"];
    const words = [`${role === myRole ? "you" : role}: `, make("bdi", {}, text ?? LABELS[kind]), ...rated];
    return make("p", { class: kind === "guess" ? kind : "" }, make("time", {}, `${Math.round(end)} s `), ...words);
  }

  function add(events) {
    for (const event of events.filter((event) => !isMark(event))) {
      history.push(event);
      element.prepend(line(event));
      element.scrollTop = 0;
    }
  }

  function clear() {
    history.length = 0;
    element.replaceChildren();
  }

  return { element, history, add, clear };
}
