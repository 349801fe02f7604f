// A game of Pictionary: the clock, the canvas and the chat, beside one seat's controls.

import { button, byId, make, write } from "/static/dom.js";
import { pad } from "/static/pad.js";
import { pause } from "/static/server.js";
import { drawer } from "/static/pictionary/drawer.js";
import { guesser } from "/static/pictionary/guesser.js";
import { isMark, line, shape } from "/static/pictionary/events.js";

const POLL = 0.1; // seconds

export const outcome = ({ word, won, seconds }) =>
  `The word was “${word}”. ${won ? `It was guessed in ${Math.round(seconds)} s.` : "The time ran out."}`;

export function begin(stage, seat) {
  const holder = stage.appendChild(make("div"));
  // The server takes a move once by its id, however often it is sent.
  const act = (move) => seat.exchange({ id: newId(), ...move });
  let table = null;
  let waiting = false;

  (async () => {
    for (; !seat.over; await pause(POLL)) if (table) await seat.exchange(table.unfinished());
  })();

  return (view) => {
    if (view.ready) {
      table ??= setOut(holder, view, seat, act);
      waiting = false;
      table.show(view);
    } else if (!waiting) {
      [table, waiting, seat.since] = [null, true, 0];
      const start = button(`Start as the ${view.role}`, () => act({ kind: "start" }), { class: "main" });
      holder.replaceChildren(start);
      start.focus();
    }
  };
}

const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

function setOut(holder, first, seat, act) {
  byId("outcome")?.remove();
  byId("instructions").hidden = true; // so that a phone has room for the canvas and the chat
  const [ended, going] = [0, 1].map(() => make("g"));
  const own = (first.role === "drawer" ? drawer : guesser)(first, act, newId);
  const canvas = pad([first.size, first.size], "The canvas", [ended, going, ...own.layers], own.hand);
  canvas.setAttribute("stroke-width", first.pen);
  const [clock, status] = [make("p", { id: "clock", role: "timer" }), make("p", { id: "status", role: "status" })];
  const [chat, pending] = [make("div", { class: "chat", role: "log", "aria-label": "The chat" }), make("p", { class: "quiet" })];
  const heading = make("h2", {}, first.word ? `Draw: ${first.word}` : "What is it?");
  const side = make("div", {}, ...own.controls, clock, status, chat, pending, make("p", { class: "quiet" }, own.help));
  holder.replaceChildren(heading, make("div", { class: "beside" }, canvas, side));
  (own.hand ? canvas : side.querySelector("input")).focus({ preventScroll: true });

  function show(view) {
    if (view.since === 0 || view.since > view.ended) {
      // A restarted server may be a little behind this page, which then asks for everything again.
      for (const each of [ended, chat]) each.replaceChildren();
    }
    seat.since = view.since > view.ended ? 0 : view.ended;
    ended.append(...view.events.filter(isMark).map(shape));
    going.replaceChildren(...view.going.filter(isMark).map(shape));
    for (const said of view.events.filter((each) => !isMark(each))) {
      chat.append(line(said, view.role));
      chat.scrollTop = chat.scrollHeight;
    }
    const queued = view.going.filter((each) => each.text).map((each) => each.text);
    write(pending, queued.length ? `Sending: ${queued.join(", ")}` : "");
    write(clock, `${Math.ceil(view.limit - view.time)} s left`);
    const turn = view.turns ? (view.my_turn ? "Your turn." : "The other player's turn.") : "";
    write(status, view.running ? turn : "The clock stands until every player is here.");
    own.allow(view.running && view.my_turn, chat.querySelector(".guess") !== null);
  }

  return { show, unfinished: own.unfinished };
}
