// The latest guess, beside the thumbs. A thumb is on the guess that was there as its press began.

import { button, make, stopwatch, write } from "../dom.js";
import { isGuess } from "./events.js";

const READING = 0.5; // seconds after one guess replaces another, in which a press is meant for neither

export function thumbs(act) {
  const latest = make("bdi", { id: "latest" }, "none yet");
  let place = -1;
  let age = () => Infinity;
  let open = false;
  let aimed; // the place as a press began, or null if the thumbs were shut

  const target = () => (open ? place : null);

  function press(kind) {
    const on = aimed === undefined ? target() : aimed;
    aimed = undefined;
    if (on !== null) act({ kind, on });
  }

  const aim = () => void (aimed = target());
  const forget = () => (aimed = undefined);
  const listeners = { onpointerdown: aim, onkeydown: aim, onpointercancel: forget, onblur: forget };
  const buttons = ["up", "down"].map((kind) => button(`Thumb ${kind}`, () => press(kind), { value: kind, ...listeners }));

  function show(free, said, going) {
    const guesses = said.filter(isGuess);
    if (guesses.length - 1 !== place) {
      if (place >= 0) age = stopwatch();
      place = guesses.length - 1;
      write(latest, guesses.at(-1)?.text ?? "none yet");
    }
    open = free && place >= 0 && age() >= READING;
    const given = [...said, ...going].findLast((each) => each.on === place);
    for (const each of buttons) {
      each.setAttribute("aria-disabled", !open); // which, unlike `disabled`, keeps the focus
      each.setAttribute("aria-pressed", given?.kind === each.value);
    }
  }

  return { element: make("div", { class: "judging" }, make("p", {}, make("small", { class: "quiet" }, "Latest guess"), latest), ...buttons), show };
}
