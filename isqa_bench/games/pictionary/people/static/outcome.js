// A game that has ended. It stays where it was played until the person starts the next.

import { byId, make } from "../dom.js";
import { canvas, chat, isGuess, isMark, shape } from "./events.js";
import { GUESS_TIME } from "./guesser.js";

const quoted = (texts) => texts.map((each) => `“${each}”`).join(", ");

// `seat` is the one in which this page played it, if it did.
export function outcome(stage, { outcome: { word, won, seconds }, review }, seat) {
  if (seat) byId("instructions").hidden = true;
  const { sent = [], typed = "" } = seat?.unsettled?.() ?? {};
  const counted = review.events.filter(isGuess).map((each) => each.text);
  const late = [...new Set([...review.late, ...sent.filter((each) => !counted.includes(each))])];
  const notes = [
    late.length && !won && `Too late to count: ${quoted(late)}. ${GUESS_TIME}`,
    typed && `You had not sent ${quoted([typed])}.`,
  ];
  const ending = won ? `It was guessed in ${Math.round(seconds)} s.` : "The time ran out.";
  // It takes the focus, so that what is left of a guess's keys presses nothing and scrolls nothing.
  const onkeydown = (event) => void (event.key === " " && event.preventDefault());
  const heading = make("h2", { id: "outcome", tabindex: -1, onkeydown }, `The word was “${word}”. ${ending}`);
  const [next, log] = [make("div", { class: "next" }), chat(review.role)];
  const side = make("div", {}, ...notes.filter(Boolean).map((each) => make("p", { class: "notice" }, each)), next, log.element);
  const marks = make("g", {}, ...review.events.filter(isMark).map(shape));
  stage.append(heading, make("div", { class: "beside" }, canvas(review, [marks]), side));
  log.add(review.events);
  heading.focus();
  return next;
}
