// The latest guess, beside the thumbs. A thumb rates the guess that was shown as its press began.

import { button, make, stopwatch, write } from "../dom.js";
import { isGuess } from "./events.js";

const READING_TIME = 0.5; // seconds after one guess replaces another, in which a press is meant for neither

export function thumbs(act) {
  const latest = make("bdi", { id: "latest" }, "none yet");
  let guessIndex = -1;
  let age = () => Infinity;
  let enabled = false;
  let aimed; // the guess's index as a press began, or null if the thumbs were disabled

  const target = () => (enabled ? guessIndex : null);

  function press(kind) {
    const on = aimed === undefined ? target() : aimed;
    aimed = undefined;
    if (on !== null) act({ kind, on });
  }

  const aim = () => void (aimed = target());
  const forget = () => (aimed = undefined);
  const listeners = { onpointerdown: aim, onkeydown: aim, onpointercancel: forget, onblur: forget };
  const buttons = ["up", "down"].map((kind) => button(`Thumb ${kind}`, () => press(kind), { value: kind, ...listeners }));

  function show(canAct, chatEvents, going) {
    const guesses = chatEvents.filter(isGuess);
    if (guesses.length - 1 !== guessIndex) {
      if (guessIndex >= 0) age = stopwatch();
      guessIndex = guesses.length - 1;
      write(latest, guesses.at(-1)?.text ?? "none yet");
    }
    enabled = canAct && guessIndex >= 0 && age() >= READING_TIME;
    const lastThumb = [...chatEvents, ...going].findLast((event) => event.on === guessIndex);
    for (const thumb of buttons) {
      thumb.setAttribute("aria-disabled", !enabled); // which, unlike `disabled`, keeps the focus
      thumb.setAttribute("aria-pressed", lastThumb?.kind === thumb.value);
    }
  }

  return { element: make("div", { class: "judging" }, make("p", {}, make("small", { class: "quiet" }, "Latest guess"), latest), ...buttons), show };
}
