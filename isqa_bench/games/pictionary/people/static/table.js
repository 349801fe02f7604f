// A game of Pictionary: the clock, the canvas and the chat, beside one seat's controls.

import { button, byId, make, newId, pause, write } from "../dom.js";
import { kept } from "../kept.js";
import { token } from "../server.js";
import { drawer } from "./drawer.js";
import { canvas, chat, isGuess, isMark, shape } from "./events.js";
import { guesser } from "./guesser.js";

export { outcome } from "./outcome.js";

const POLL = 0.1; // seconds
const MOST_QUEUED = 5.9; // seconds, which is just within the referee's limit
const STARTLED = 1; // seconds after a game ends, in which a press was meant for that game

export function begin(stage, seat) {
  const outbox = kept("sessionStorage", `outbox ${token} ${seat.place}`);
  let table = null;
  let offered = false;

  // A move waits in the outbox until it has a reply, so that a reload sends it again.
  async function act(given) {
    const move = { id: newId(), ...given };
    const others = () => (outbox.get() ?? []).filter((each) => each.id !== move.id);
    outbox.set([...others(), move]);
    const taken = await (table.own.isPaced ? paced(move) : seat.exchange(move));
    outbox.set(others());
    return taken;
  }

  // The referee queues only a few seconds of a guesser's moves. The others wait here, in order.
  let line = Promise.resolve();
  const paced = (move) =>
    (line = line.then(async () => {
      while (!seat.over && (table?.queued() ?? Infinity) > MOST_QUEUED) await pause(POLL);
      return seat.exchange(move);
    }));

  function offerStart(role) {
    const start = button(`Start as the ${role}`, () => seat.exchange({ kind: "start" }), { class: "main" });
    (seat.next.isConnected ? seat.next : stage).replaceChildren(start);
    if (seat.next === stage) return start.focus();
    start.disabled = seat.follows;
    pause(STARTLED).then(() => (start.disabled = false));
  }

  (async () => {
    const leave = () => table?.own.leave?.();
    addEventListener("pagehide", leave);
    for (; !seat.over; await pause(POLL)) if (table) await seat.exchange(table.own.unfinished?.());
    removeEventListener("pagehide", leave);
  })();
  seat.unsettled = () => table?.own.unsettled?.();

  return (view) => {
    if (!view.ready) {
      if (!offered) offerStart(view.role);
      [table, offered] = [null, true];
      return;
    }
    if (!table) {
      [table, offered] = [setOut(stage, view, seat, act), false];
      outbox.get()?.forEach(act);
    }
    table.show(view);
  };
}

function setOut(stage, first, seat, act) {
  byId("instructions").hidden = true; // so that a phone has room for the canvas and the chat
  const [ended, going] = [0, 1].map(() => make("g"));
  const own = (first.role === "drawer" ? drawer : guesser)(first, act);
  const surface = canvas(first, [ended, going, ...own.layers], own.hand);
  const [clock, status] = [make("p", { id: "clock", role: "timer" }), make("p", { id: "status", role: "status" })];
  const [log, pending] = [chat(first.role), make("p", { class: "quiet" })];
  const side = make("div", {}, ...own.controls, status, pending, log.element, make("p", { class: "quiet" }, own.help));
  const heading = make("div", { class: "heading" }, make("h2", {}, ...own.heading), clock);
  stage.replaceChildren(heading, make("div", { class: "beside" }, surface, side));
  scrollTo(0, 0);
  (own.hand ? surface : side.querySelector("input")).focus({ preventScroll: true });
  let match = null;
  let ahead = Infinity; // the seconds until this seat's last move ends

  function show(view) {
    if (view.match !== match) {
      // A restarted server numbers its events afresh, so this page asks for them all.
      seat.since = 0;
      if (view.since) return;
      match = view.match;
      ended.replaceChildren();
      log.clear();
    }
    seat.since = view.ended;
    ended.append(...view.events.filter(isMark).map(shape));
    going.replaceChildren(...view.going.filter(isMark).map(shape));
    log.add(view.events);
    const sending = ({ text, end }) => (end > view.limit ? `${text} (too late: the time runs out first)` : text);
    ahead = Math.max(0, ...view.going.filter((each) => each.role === first.role).map((each) => each.end - view.time));
    const waiting = ahead > MOST_QUEUED ? (own.unsettled?.().sent ?? []) : [];
    const queued = [...new Set([...view.going.filter(isGuess).map(sending), ...waiting])];
    write(pending, queued.length ? `Sending: ${queued.join(", ")}` : "");
    write(clock, `${Math.ceil(view.limit - view.time)} s left`);
    const turn = view.turns ? (view.my_turn ? "Your turn." : "The other player's turn.") : "";
    write(status, view.running ? turn : "The clock stands until every player is here.");
    own.show(view, log.said);
  }

  return { show, own, queued: () => ahead };
}
