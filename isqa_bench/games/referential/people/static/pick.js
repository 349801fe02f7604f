// The page of the task `pick`: a sketch, the candidates, and the choice to wait for more.

import { button, make, reveal, row, whileSending } from "../dom.js";

export function begin(stage, seat) {
  const holder = stage.appendChild(make("div"));
  let round = null;
  return (view) => {
    if (view.round === round) return;
    const follows = seat.follows || round !== null;
    round = view.round;
    holder.replaceChildren(...layOut(view, seat));
    holder.querySelector("h2").focus({ preventScroll: true });
    if (follows) reveal(holder);
  };
}

function layOut(view, seat) {
  const seconds = seat.timeRound(view.round);
  const draft = seat.draft(view.round);
  let chosen = null;

  function send(pick) {
    const move = { round: view.round, pick, seconds: seconds() };
    whileSending(panel, () => seat.exchange(move));
  }

  function choose(place) {
    chosen = place;
    draft.set(place);
    tiles.forEach((tile, index) => tile.setAttribute("aria-pressed", index === place));
    confirm.disabled = false;
  }

  const tile = (src, place) => button(make("img", { src, alt: `Picture ${place + 1}` }), () => choose(place), { "aria-pressed": false });
  const tiles = view.candidates.map(tile);
  const confirm = button("Pick this one", () => send(chosen), { class: "main", disabled: "" });
  const wait = view.round < view.rounds ? [button("Wait for more", () => send(null))] : [];
  const count = make("span", { class: "quiet", id: "round" }, view.rounds > 1 ? `Round ${view.round} of ${view.rounds}` : "");
  const sketch = make("div", { class: "pinned" }, make("img", { class: "pad", src: view.sketch, alt: "The sketch" }), row(confirm, ...wait, count));
  const panel = make("div", { class: "choosing" }, sketch, make("div", { class: "tiles" }, ...tiles));
  if (draft.get() !== null) choose(draft.get());
  return [make("h2", { tabindex: -1 }, "Which picture is it?"), panel];
}
