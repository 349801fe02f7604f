// The drawer's controls: the pen, the eraser, the highlighter and the thumbs.

import { button, make, newId, row, stopwatch } from "../dom.js";
import { KEYS, boxing } from "../pad.js";
import { shape } from "./events.js";
import { thumbs } from "./thumbs.js";

const GRACE = 2; // seconds for which the server's clock runs on without this page

export function drawer(first, send) {
  const [pendingMarks, dragged] = [make("g"), make("g")];
  let stroke = null;
  let active = null;
  let view = first;
  let sinceLastState = stopwatch();

  const act = (move) => send({ seen: view.time, ...move });
  // While the server is unreachable, the pen works for as long as the episode would have time left.
  const canDraw = () => view.running && view.my_turn && sinceLastState() < Math.max(view.limit - view.time - GRACE, GRACE);

  // A mark is drawn locally at once, and removed when the server's state has it.
  const pen = {
    begin(at) {
      stroke = { id: newId(), seen: view.time, points: [], seconds: stopwatch(), layer: pendingMarks.appendChild(make("g")) };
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
  const boxTool = (kind) =>
    boxing(dragged, (box) => {
      const mark = pendingMarks.appendChild(shape({ kind, box }));
      act({ kind, box, seen: active.seen, seconds: Math.min(active.seconds(), view.limit) }).then(() => mark.remove());
    });
  const tools = { Pen: pen, Erase: boxTool("erase"), Highlight: boxTool("highlight") };
  const tool = (value) => make("label", {}, make("input", { type: "radio", name: "tool", value }), value);
  const picker = make("div", { class: "options", role: "radiogroup", "aria-label": "Tool" }, ...Object.keys(tools).map(tool));
  picker.querySelector("input").checked = true;
  const padTool = {
    begin(at) {
      active = canDraw() ? { ...tools[picker.querySelector(":checked").value], seen: view.time, seconds: stopwatch() } : null;
      active?.begin(at);
    },
    move: (at) => active?.move(at),
    end() {
      active?.end();
      active = null;
    },
  };

  const thumbPanel = thumbs(act);
  const pass = button("End my turn", () => act({ kind: "pass" }));
  return {
    padTool,
    heading: [`Draw: ${first.word}`, first.pos ? make("small", { class: "quiet" }, ` (${first.pos})`) : ""],
    layers: [pendingMarks, dragged],
    controls: [thumbPanel.element, picker, first.turns ? row(pass) : ""],
    help: `Erase and Highlight take a box. ${KEYS}`,
    unfinished: () => stroke && { id: stroke.id, seen: stroke.seen, kind: "ink", points: [...stroke.points] },
    leave: () => stroke && padTool.end(),
    show(now, chatEvents) {
      [view, sinceLastState] = [now, stopwatch()];
      pass.disabled = !canDraw();
      thumbPanel.show(canDraw(), chatEvents, view.going);
    },
  };
}
