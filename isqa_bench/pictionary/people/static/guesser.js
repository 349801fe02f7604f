// The guesser's controls.

import { button, form, make, row, stopwatch, textBox } from "/static/dom.js";

export function guesser(view, act) {
  const guess = textBox("Your guess");
  let typing = null;
  guess.oninput = () => (typing = guess.value ? (typing ?? stopwatch()) : null);

  async function send() {
    const [text, seconds] = [guess.value, Math.min(typing?.() ?? 0, view.limit)];
    if (!text.trim()) return;
    [guess.value, typing] = ["", null];
    if (!(await act({ kind: "guess", text, seconds }))) guess.value ||= text;
  }

  const buttons = [make("button", { class: "main" }, "Guess"), button("?", () => act({ kind: "?" }), { "aria-label": "I am lost" })];
  if (view.turns) buttons.push(button("Pass", () => act({ kind: "pass" })));
  return {
    layers: [],
    controls: [form(send, row(guess, ...buttons))],
    help: "A guess takes at least 3 s, from its first letter. The ? says that you are lost.",
    unfinished: () => null,
    allow: (free) => buttons.forEach((each) => (each.disabled = !free)),
  };
}
