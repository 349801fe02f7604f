// The page's entry point. It shows the lobby, or takes one participant through their turns.
//
// A task's script exports `begin(stage, seat)`, which sets out a turn and returns the function that
// shows each state of it. It may export `outcome(stage, state, seat)`, which shows how that seat's
// turn has ended and returns the place for what comes next.

import { byId, make, newId, write } from "./dom.js";
import { invitation, lobby } from "./lobby.js";
import { makePressesSingle } from "./presses.js";
import { trackScreenTime } from "./screen_time.js";
import { ask, say } from "./server.js";

const stage = byId("stage");

async function takePart(first) {
  const task = await import(`./${first.script}`);
  let queue = Promise.resolve();
  let turn = null;
  let screenTime = null;

  function show(state) {
    if (state.place !== turn?.place) turn = begin(state);
    turn.watched = state.watched;
    byId("partner").hidden = !state.partner || state.view.started;
    turn.show(state.view);
  }

  function begin(state) {
    const { place, total, id } = state;
    if (turn) turn.over = true;
    screenTime?.stop();
    say();
    const done = place === total;
    write(byId("progress"), `${id} · ${done ? "finished" : `${place + 1} of ${total}`}`);
    byId("instructions").hidden = done;
    stage.replaceChildren();
    const next = state.outcome ? task.outcome(stage, state, turn) : stage;
    if (done) next.append(make("h2", {}, "Thank you"), make("p", {}, `All your answers are saved, under the id ${id}.`));
    if (done && turn) scrollTo(0, 0);

    // Requests go one at a time, in order. Each resolves to whether the server took it.
    // The server takes a move once by its id, however often it is sent.
    const exchange = (move) =>
      (queue = queue.then(async () => {
        if (seat.over) return false;
        const query = `place=${place}&since=${seat.since}`;
        const { content: taken, refusal } = move ? await ask(`move?${query}`, { place, id: newId(), ...move }) : {};
        if (taken) say();
        const now = taken ?? (await ask(`state?${query}`)).content;
        if (now) show(now);
        // If the move came too late for its episode, the outcome already says so.
        if (refusal && !(seat.over && task.outcome)) say(refusal);
        return Boolean(taken);
      }));

    // Starts timing a round, and returns a function that gives its seconds on screen.
    function timeRound(round) {
      screenTime?.stop();
      screenTime = trackScreenTime(place, round, seat.watched);
      return screenTime.seconds;
    }

    // `follows` says that this turn replaces an earlier one on a page that is already open.
    const seat = { place, follows: Boolean(turn), next, since: 0, over: done, exchange, timeRound, show() {} };
    if (!done) seat.show = task.begin(stage, seat);
    return seat;
  }

  document.title = first.title;
  write(byId("title"), first.title);
  write(byId("instructions"), first.instructions);
  byId("scripted").hidden = !first.scripted;
  if (first.partner) byId("partner").append(invitation(first.partner));
  show(first);
}

makePressesSingle();
const { content: state } = await ask("state");
await (state.lobby ? lobby(stage, state.lobby) : takePart(state));
