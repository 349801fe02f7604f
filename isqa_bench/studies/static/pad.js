// A drawing surface, which works by mouse, pen, touch or keyboard.

import { make } from "./dom.js";

export const KEYS = "With keys: the arrows move, Shift for small steps, and Space starts and ends.";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// Returns an SVG element of this size. A `tool` has begin(point), move(point) and end(). With none, the pad only shows its layers.
export function pad(size, label, layers, tool) {
  const surface = make("svg", { class: "pad", viewBox: `0 0 ${size.join(" ")}`, role: "img", "aria-label": label }, ...layers);
  if (!tool) return surface;
  const cursor = make("circle", { class: "cursor", r: size[0] / 80 });
  surface.append(cursor);
  surface.setAttribute("tabindex", 0);
  surface.setAttribute("role", "application");
  let at = size.map((side) => side / 2);
  let holder = null; // a pointer's id, or "keys"

  function moveTo(point) {
    at = point.map((coordinate, axis) => Math.round(100 * Math.min(Math.max(coordinate, 0), size[axis])) / 100);
    cursor.setAttribute("cx", at[0]);
    cursor.setAttribute("cy", at[1]);
    if (holder !== null) tool.move(at);
  }

  function hold(who) {
    holder = who;
    tool.begin(at);
  }

  function release(who) {
    if (holder !== who) return;
    holder = null;
    tool.end();
  }

  function follow({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(surface.getScreenCTM().inverse());
    moveTo([x, y]);
  }

  surface.onpointerdown = (event) => {
    release("keys");
    if (holder !== null || event.button !== 0) return;
    surface.classList.remove("keyed");
    surface.setPointerCapture(event.pointerId);
    follow(event);
    hold(event.pointerId);
  };
  surface.onpointermove = (event) => holder === event.pointerId && follow(event);
  surface.onpointerup = surface.onpointercancel = (event) => release(event.pointerId);
  // Without this, a quick stroke counts as a fling, and the next tap only stops it.
  surface.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
  surface.onblur = () => release("keys");
  surface.onkeyup = () => surface.classList.add("keyed");
  surface.onkeydown = (event) => {
    const [arrow, press] = [ARROWS[event.key], [" ", "Enter"].includes(event.key)];
    if (!arrow && !press) return;
    event.preventDefault();
    if (arrow) moveTo(at.map((coordinate, axis) => coordinate + (arrow[axis] * size[axis]) / (event.shiftKey ? 128 : 32)));
    else if (event.repeat) return;
    else if (holder === null) hold("keys");
    else release("keys");
  };
  moveTo(at);
  return surface;
}

export const rectangle = ([x, y, right, bottom], className) => make("rect", { x, y, width: right - x, height: bottom - y, class: className });

// Returns a tool that drags out a box on a layer, and gives it to `done` if it is a pixel or more each way.
export function boxing(layer, done) {
  let from, box;
  const move = (to) => {
    box = [Math.min, Math.max].flatMap((pick) => [0, 1].map((axis) => Math.round(pick(from[axis], to[axis]))));
    layer.replaceChildren(rectangle(box, "box"));
  };
  const end = () => {
    layer.replaceChildren();
    if (box[2] > box[0] && box[3] > box[1]) done(box);
  };
  return { begin: (at) => move((from = at)), move, end };
}
