// The drawer's tools.

import { button, make, row, stopwatch } from "/static/dom.js";
import { KEYS, boxing } from "/static/pad.js";
import { shape } from "/static/pictionary/events.js";

export function drawer(view, act, newId) {
  const [inked, dragged] = [make("g"), make("g")];
  let stroke = null;
  let held = null;
  let free = false;

  // A stroke shows here at once, and until the server's state has it.
  const pen = {
    begin(at) {
      stroke = { id: newId(), points: [], seconds: stopwatch(), layer: inked.appendChild(make("g")) };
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
      const { id, points, layer } = stroke;
      stroke = null;
      act({ id, kind: "stroke", points }).then(() => layer.remove());
    },
  };
  const boxer = (kind) => boxing(dragged, (box) => act({ kind, box }));
  const tools = { Pen: pen, Erase: boxer("erase"), Highlight: boxer("highlight") };
  const tool = (value) => make("label", {}, make("input", { type: "radio", name: "tool", value }), value);
  const picker = make("div", { class: "options", role: "radiogroup", "aria-label": "Tool" }, ...Object.keys(tools).map(tool));
  picker.querySelector("input").checked = true;
  const hand = {
    begin(at) {
      held = free ? tools[picker.querySelector(":checked").value] : null;
      held?.begin(at);
    },
    move: (at) => held?.move(at),
    end: () => held?.end(),
  };

  const thumbs = ["up", "down"].map((kind) => button(`Thumb ${kind}`, () => act({ kind })));
  const pass = button("End my turn", () => act({ kind: "pass" }));
  pass.hidden = !view.turns;
  return {
    hand,
    layers: [inked, dragged],
    controls: [picker, row(...thumbs, pass)],
    help: `A thumb is on the last guess. Erase and Highlight take a box. ${KEYS}`,
    unfinished: () => stroke && free && { id: stroke.id, kind: "ink", points: [...stroke.points] },
    allow(now, guessed) {
      free = now;
      pass.disabled = !now;
      for (const each of thumbs) each.disabled = !now || !guessed;
    },
  };
}
