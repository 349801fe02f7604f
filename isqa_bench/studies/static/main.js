// The page's entry point. It shows the lobby, or takes one participant through their turns.
//
// A task's script exports `begin(stage, seat)`, which sets out a turn and returns the function that
// shows each state of it. It may export `outcome(stage, state, seat)`, which shows how that seat's
// turn has ended and returns the place for what comes next.

import { byId, make, newId, reveal, write } from "./dom.js";
import { arrive, completion, showGate } from "./gates.js";
import { invitation, lobby } from "./lobby.js";
import { makePressesSingle } from "./presses.js";
import { trackScreenTime } from "./screen_time.js";
import { ask, say, token } from "./server.js";
import { stored } from "./storage.js";

const stage = byId("stage");
const notice = (text) => make("p", { class: "notice" }, text);

async function takePart(first) {
  const task = await import(`./${first.script}`);
  let queue = Promise.resolve();
  let turn = null;
  let screenTime = null;

  function show(state) {
    byId("partner").hidden = !state.partner;
    if (!state.partner) byId("partner").replaceChildren();
    if (state.gate) {
      endTurn();
      return showGate(stage, state.gate, passGate);
    }
    if (state.place !== turn?.place || turn.over) turn = begin(state);
    turn.watched = state.watched;
    turn.show(state.view);
  }

  async function passGate(reply) {
    const { content, refusal } = await ask("gate", reply);
    if (refusal) say(refusal);
    else show(content);
  }

  function endTurn() {
    if (turn) turn.over = true;
    screenTime?.stop();
    say();
  }

  function begin(state) {
    const { place, practice, total, id } = state;
    endTurn();
    const done = place === total;
    const count = place < practice ? `practice ${place + 1} of ${practice}` : `${place - practice + 1} of ${total - practice}`;
    write(byId("progress"), `${id} · ${done ? "finished" : count}`);
    byId("instructions").hidden = done;
    stage.replaceChildren();
    if (state.skipped) stage.append(notice("The last item was skipped, because our program failed on it. That is not your fault."));
    if (place < practice) stage.append(notice("This one is for practice, and is not scored."));
    else if (practice && place === practice) stage.append(notice("The practice is over. From here on, your answers count."));
    const next = state.outcome ? task.outcome(stage, state, turn) : stage;
    if (done) thank(next, state);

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

    // Holds what a person has filled in during a round, through a reload.
    const draft = (round) => stored("sessionStorage", `draft ${token} ${place} ${round}`);

    // `follows` says that this turn replaces an earlier one on a page that is already open.
    const seat = { place, follows: Boolean(turn), next, since: 0, over: done, exchange, timeRound, draft, show() {} };
    if (!done) seat.show = task.begin(stage, seat);
    return seat;
  }

  showTitle(first);
  write(byId("instructions"), first.instructions);
  if (first.partner) byId("partner").append(invitation(first.partner));
  show(first);
}

// On a phone, an episode's outcome would otherwise push the completion code off the screen.
function thank(place, state) {
  const saved = make("p", {}, `All your answers are saved, under the id ${state.id}.`);
  reveal(place.appendChild(make("div", {}, make("h2", {}, "Thank you"), saved, ...completion(state.completion))));
}

function showTitle({ title, scripted }) {
  document.title = title;
  write(byId("title"), title);
  byId("scripted").hidden = !scripted;
}

makePressesSingle();
let { content: state } = await ask(`state${location.search}`);
if (state.crowd) {
  showTitle(state.crowd);
  await arrive(stage);
  ({ content: state } = await ask("state"));
}
await (state.lobby ? lobby(stage, state.lobby) : takePart(state));
