// Shows an episode that has ended. It stays on the page until the person starts the next.

import { byId, make } from "../dom.js";
import { canvas, chat, isGuess, isMark, shape } from "./events.js";
import { GUESS_TIME } from "./guesser.js";

const quoted = (texts) => texts.map((text) => `“${text}”`).join(", ");

// `seat` is the turn that has just ended, or null if the page was opened since.
export function outcome(stage, { outcome: { word, won, seconds }, review }, seat) {
  if (seat) byId("instructions").hidden = true;
  const { sent = [], typed = "" } = seat?.unsettled?.() ?? {};
  const counted = review.events.filter(isGuess).map((guess) => guess.text);
  const late = [...new Set([...review.late, ...sent.filter((text) => !counted.includes(text))])];
  const notes = [
    late.length && !won && `Too late to count: ${quoted(late)}. ${GUESS_TIME}`,
    typed && `You had not sent ${quoted([typed])}.`,
  ];
  const ending = won ? `It was guessed in ${Math.round(seconds)} s.` : "The time ran out.";
  // The heading takes the focus, so that the rest of a guess being typed presses and scrolls nothing.
  const onkeydown = (event) => void (event.key === " " && event.preventDefault());
  const heading = make("h2", { id: "outcome", tabindex: -1, onkeydown }, `The word was “${word}”. ${ending}`);
  const [next, log] = [make("div", { class: "next" }), chat(review.role)];
  const side = make("div", {}, ...notes.filter(Boolean).map((note) => make("p", { class: "notice" }, note)), next, log.element);
  const marks = make("g", {}, ...review.events.filter(isMark).map(shape));
  stage.append(heading, make("div", { class: "beside" }, canvas(review, [marks]), side));
  log.add(review.events);
  heading.focus();
  return next;
}
