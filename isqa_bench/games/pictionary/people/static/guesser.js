// The guesser's controls.

import { button, form, make, row, stopwatch, textBox } from "../dom.js";

export const GUESS_TIME = "A guess takes at least 3 s, from its first letter.";

export function guesser(view, act) {
  const guess = textBox("Your guess");
  const sent = new Set(); // the guesses that have no reply yet
  let typing = null;
  guess.oninput = () => (typing = guess.value ? (typing ?? stopwatch()) : null);

  async function send() {
    const move = { kind: "guess", text: guess.value, seconds: Math.min(typing?.() ?? 0, view.limit) };
    if (!move.text.trim()) return;
    [guess.value, typing] = ["", null];
    sent.add(move);
    if (!(await act(move)) && !guess.value) {
      guess.value = move.text;
      guess.select(); // so that the next word replaces it
    }
    sent.delete(move);
  }

  const buttons = [make("button", { class: "main" }, "Guess"), button("?", () => act({ kind: "?" }), { "aria-label": "I am lost" })];
  if (view.turns) buttons.push(button("Pass", () => act({ kind: "pass" })));
  return {
    heading: ["What is it?"],
    layers: [],
    isPaced: true,
    controls: [form(send, row(guess, ...buttons))],
    help: `${GUESS_TIME} The ? says that you are lost.`,
    unsettled: () => ({ sent: [...sent].map((move) => move.text), typed: guess.value.trim() }),
    show: ({ running, my_turn }) => buttons.forEach((control) => (control.disabled = !(running && my_turn))),
  };
}
