// The page of Pictionary's tasks: the clock, the canvas and the chat, beside one seat's controls.

import { button, byId, make, newId, pause, reveal, write } from "../dom.js";
import { token } from "../server.js";
import { stored } from "../storage.js";
import { drawer } from "./drawer.js";
import { canvas, chat, isGuess, isMark, shape } from "./events.js";
import { guesser } from "./guesser.js";

export { outcome } from "./outcome.js";

const POLL = 0.1; // seconds
const MAX_QUEUED = 5.9; // seconds, which is just within the referee's limit
const START_DELAY = 1; // seconds after an episode ends, in which a press was probably meant for that episode

export function begin(stage, seat) {
  const outbox = stored("sessionStorage", `outbox ${token} ${seat.place}`);
  let table = null;
  let offered = false;

  // A move waits in the outbox until it has a reply, so that a reload sends it again.
  async function act(fields) {
    const move = { id: newId(), ...fields };
    const others = () => (outbox.get() ?? []).filter((other) => other.id !== move.id);
    outbox.set([...others(), move]);
    const taken = await (table.player.isPaced ? paced(move) : seat.exchange(move));
    outbox.set(others());
    return taken;
  }

  // The referee queues only a few seconds of a guesser's moves. The others wait here, in order.
  let guessQueue = Promise.resolve();
  const paced = (move) =>
    (guessQueue = guessQueue.then(async () => {
      while (!seat.over && (table?.queued() ?? Infinity) > MAX_QUEUED) await pause(POLL);
      return seat.exchange(move);
    }));

  function offerStart(role) {
    const start = button(`Start as the ${role}`, () => seat.exchange({ kind: "start" }), { class: "main" });
    if (table) stage.replaceChildren(start);
    else seat.next.append(start);
    if (seat.next === stage) return start.focus();
    start.disabled = seat.follows;
    pause(START_DELAY).then(() => (start.disabled = false));
  }

  (async () => {
    const leave = () => table?.player.leave?.();
    addEventListener("pagehide", leave);
    for (; !seat.over; await pause(POLL)) if (table) await seat.exchange(table.player.unfinished?.());
    removeEventListener("pagehide", leave);
  })();
  seat.unsettled = () => table?.player.unsettled?.();

  return (view) => {
    if (!view.ready) {
      if (!offered) offerStart(view.role);
      [table, offered] = [null, true];
      return;
    }
    if (!table) {
      [table, offered] = [layOut(stage, view, seat, act), false];
      outbox.get()?.forEach(act);
    }
    table.show(view);
  };
}

function layOut(stage, first, seat, act) {
  byId("instructions").hidden = true; // so that a phone has room for the canvas and the chat
  const [ended, going] = [0, 1].map(() => make("g"));
  const player = (first.role === "drawer" ? drawer : guesser)(first, act);
  const surface = canvas(first, [ended, going, ...player.layers], player.padTool);
  const [clock, status] = [make("p", { id: "clock", role: "timer" }), make("p", { id: "status", role: "status" })];
  const [log, pending] = [chat(first.role), make("p", { class: "quiet" })];
  const side = make("div", {}, ...player.controls, status, pending, log.element, make("p", { class: "quiet" }, player.help));
  const heading = make("div", { class: "heading" }, make("h2", {}, ...player.heading), clock);
  stage.replaceChildren(heading, make("div", { class: "beside" }, surface, side));
  reveal(stage);
  (player.padTool ? surface : side.querySelector("input")).focus({ preventScroll: true });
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
    ahead = Math.max(0, ...view.going.filter((event) => event.role === first.role).map((event) => event.end - view.time));
    const waiting = ahead > MAX_QUEUED ? (player.unsettled?.().sent ?? []) : [];
    const queued = [...new Set([...view.going.filter(isGuess).map(sending), ...waiting])];
    write(pending, queued.length ? `Sending: ${queued.join(", ")}` : "");
    write(clock, `${Math.ceil(view.limit - view.time)} s left`);
    const turn = view.turns ? (view.my_turn ? "Your turn." : "The other player's turn.") : "";
    write(status, view.running ? turn : "The clock is paused until every player is here.");
    player.show(view, log.history);
  }

  return { show, player, queued: () => ahead };
}
