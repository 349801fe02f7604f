// A game's events, as marks on the canvas and lines of the chat.

import { make } from "/static/dom.js";
import { rectangle } from "/static/pad.js";

const SAID = { up: "thumb up, close", down: "thumb down, not close", "?": "?" };

export const isMark = (event) => Boolean(event.points || event.box);

export function shape({ kind, points, box }) {
  if (box) return rectangle(box, kind === "erase" ? "erase" : "box highlight");
  // The last point twice, so that a stroke of one point is a dot.
  return make("polyline", { points: [...points, points.at(-1)].map(([x, y]) => `${x},${y}`).join(" ") });
}

export const line = ({ kind, role, text, end }, own) =>
  make("p", { class: kind === "guess" ? kind : "" }, make("time", {}, `${Math.round(end)} s `), `${role === own ? "you" : role}: `, make("bdi", {}, text ?? SAID[kind]));
