// The drawer's tools.

import { button, make, newId, row, stopwatch } from "../dom.js";
import { KEYS, boxing } from "../pad.js";
import { shape } from "./events.js";
import { thumbs } from "./thumbs.js";

const GRACE = 2; // seconds for which the server's clock runs on without this page

export function drawer(first, send) {
  const [inked, dragged] = [make("g"), make("g")];
  let stroke = null;
  let held = null;
  let view = first;
  let silence = stopwatch();

  const act = (move) => send({ seen: view.time, ...move });
  // Out of touch with the server, the pen works for as long as the game still has room for its ink.
  const free = () => view.running && view.my_turn && silence() < Math.max(view.limit - view.time - GRACE, GRACE);

  // A mark shows here at once, and until the server's state has it.
  const pen = {
    begin(at) {
      stroke = { id: newId(), seen: view.time, points: [], seconds: stopwatch(), layer: inked.appendChild(make("g")) };
      pen.move(at);
    },
    move(at) {
      stroke.points.push([...at, Math.min(stroke.seconds(), view.limit)]);
      stroke.layer.replaceChildren(shape(stroke));
      if (stroke.points.length < view.points) return;
      pen.end();
      pen.begin(at);
    },
    end() {
      const { id, seen, points, layer } = stroke;
      stroke = null;
      act({ id, seen, kind: "stroke", points }).then(() => layer.remove());
    },
  };
  const boxer = (kind) =>
    boxing(dragged, (box) => {
      const mark = inked.appendChild(shape({ kind, box }));
      act({ kind, box, seen: held.seen }).then(() => mark.remove());
    });
  const tools = { Pen: pen, Erase: boxer("erase"), Highlight: boxer("highlight") };
  const tool = (value) => make("label", {}, make("input", { type: "radio", name: "tool", value }), value);
  const picker = make("div", { class: "options", role: "radiogroup", "aria-label": "Tool" }, ...Object.keys(tools).map(tool));
  picker.querySelector("input").checked = true;
  const hand = {
    begin(at) {
      held = free() ? { ...tools[picker.querySelector(":checked").value], seen: view.time } : null;
      held?.begin(at);
    },
    move: (at) => held?.move(at),
    end() {
      held?.end();
      held = null;
    },
  };

  const judging = thumbs(act);
  const pass = button("End my turn", () => act({ kind: "pass" }));
  return {
    hand,
    heading: [`Draw: ${first.word}`, first.pos ? make("small", { class: "quiet" }, ` (${first.pos})`) : ""],
    layers: [inked, dragged],
    controls: [judging.element, picker, first.turns ? row(pass) : ""],
    help: `Erase and Highlight take a box. ${KEYS}`,
    unfinished: () => stroke && { id: stroke.id, seen: stroke.seen, kind: "ink", points: [...stroke.points] },
    leave: () => stroke && hand.end(),
    show(now, said) {
      [view, silence] = [now, stopwatch()];
      pass.disabled = !free();
      judging.show(free(), said, view.going);
    },
  };
}
