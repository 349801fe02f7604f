// The page of the task `receive`: a sketch, a question, and boxes that ask for more.

import { button, form, isLocked, make, reveal, row, textBox, whileSending } from "../dom.js";
import { KEYS, boxing, pad, rectangle } from "../pad.js";
import { say } from "../server.js";

export function begin(stage, seat) {
  const holder = stage.appendChild(make("div"));
  const answer = textBox("Your answer"); // kept from round to round
  let round = null;
  return (view) => {
    if (view.round === round) return;
    const follows = seat.follows || round !== null;
    round = view.round;
    holder.replaceChildren(...layOut(view, answer, seat));
    holder.querySelector("h2").focus({ preventScroll: true });
    if (follows) reveal(holder);
  };
}

function layOut(view, answer, seat) {
  const seconds = seat.timeRound(view.round);
  const draft = seat.draft(view.round);
  const boxes = draft.get()?.boxes ?? [];
  const save = () => draft.set({ answer: answer.value, boxes });
  answer.value = draft.get()?.answer ?? answer.value;
  answer.oninput = save;
  const [marked, dragged] = [make("g"), make("g")];

  function send(more) {
    const move = { round: view.round, answer: answer.value, more, boxes: more ? [...boxes] : [], seconds: seconds() };
    whileSending(panel, () => seat.exchange(move));
  }

  const more = button("", () => send(true));
  const undo = button("Remove the last box", () => change(() => boxes.pop()));

  function change(edit) {
    edit();
    save();
    marked.replaceChildren(...boxes.map((box) => rectangle(box, "box")));
    more.textContent = boxes.length ? `Ask for more in ${boxes.length === 1 ? "this box" : "these boxes"}` : "Ask for more anywhere";
    undo.disabled = !boxes.length;
  }

  function add(box) {
    if (isLocked(panel)) return;
    if (boxes.length < view.boxes) change(() => boxes.push(box));
    else say(`There is ink for ${view.boxes} boxes at most.`);
  }

  const choose = (choice) => {
    answer.value = choice;
    save();
    answer.focus();
  };
  const [width, height] = view.size;
  const layers = [make("image", { href: view.sketch, width, height }), marked, dragged];
  const last = view.round === view.rounds;
  const controls = form(
    () => send(false),
    row(answer, make("button", { class: "main" }, "Answer")),
    make("p", { class: "quiet", id: "round" }, `Round ${view.round} of ${view.rounds}. Ink used: ${view.spent} of ${view.budget} pixels.`),
  );
  if (!last) {
    const help = make("p", { class: "quiet" }, `Drag boxes on the sketch. Each costs ${view.box_cost} pixels. ${KEYS}`);
    controls.append(row(more, undo), help);
  }
  controls.append(make("div", { class: "row choices" }, ...view.choices.map((choice) => button(choice, () => choose(choice)))));
  change(() => {});
  const sketch = pad(view.size, "The sketch", layers, last ? null : boxing(dragged, add));
  const panel = make("div", { class: "beside" }, sketch, controls);
  return [make("h2", { tabindex: -1 }, view.question), panel];
}
