// The page of the task `rate`: one picture's sketches, unnamed, in the order that the server gives.

import { form, make, reveal, row, whileSending } from "../dom.js";

const SCALE = [[0, "fully"], [0.25, "mostly"], [0.5, "half"], [0.75, "barely"], [1, "not at all"]];

export function begin(stage, seat) {
  let shown = false;
  return ({ sketches }) => {
    if (shown) return;
    shown = true;
    const seconds = seat.timeRound(1);
    const next = make("button", { class: "main" }, "Next");
    const send = () => {
      const move = { ratings: [...new FormData(sheet).values()].map(Number), seconds: seconds() };
      whileSending(sheet, () => seat.exchange(move));
    };
    const heading = make("h2", { tabindex: -1 }, "How well do you understand each sketch?");
    const sheet = form(send, make("div", { class: "cards" }, ...sketches.map(card)), row(next));
    const draft = seat.draft(1);
    for (const [name, value] of draft.get() ?? []) sheet.elements[name].value = value;
    sheet.onchange = () => draft.set([...new FormData(sheet)]);
    stage.append(heading, sheet);
    heading.focus({ preventScroll: true });
    if (seat.follows) reveal(stage);
  };
}

function card(src, place) {
  const name = `Sketch ${String.fromCharCode(65 + place)}`;
  const option = ([value, meaning]) =>
    make("label", {}, make("input", { type: "radio", name, value, required: "" }), make("b", {}, value), make("span", {}, meaning));
  return make("fieldset", {}, make("legend", {}, name), make("img", { src, alt: name }), make("div", { class: "options" }, ...SCALE.map(option)));
}
