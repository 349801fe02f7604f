// The lobby, or one participant's turns.
//
// A task's script exports `begin(stage, seat)`, which sets out a turn and returns the function that
// shows each state of it. It may export `outcome(result)`, a sentence on the turn before.

import { button, byId, make, write } from "/static/dom.js";
import { ask, linkTo, say } from "/static/server.js";

const stage = byId("stage");

function lobby(tasks) {
  write(byId("title"), "Take a seat");
  byId("scripted").hidden = !tasks[0].scripted;
  const join = async (task, card, seat) => {
    seat.disabled = true;
    say("Getting ready. The first time, this may download models.");
    const joined = await ask("join", { task });
    seat.disabled = false;
    if (!joined) return;
    say();
    const [own, other] = joined.tokens.map(linkTo);
    if (!other) return location.assign(own);
    const link = (href, text) => make("a", { href }, text);
    seat.remove();
    card.append(make("p", {}, "Give your partner this link: ", link(other, other)), make("p", {}, link(own, "Then take your seat")));
  };
  const card = ({ task, title, instructions }) => {
    const seat = button(title, () => join(task, made, seat), { class: "main" });
    const made = make("section", {}, make("p", {}, seat), make("p", {}, instructions));
    return made;
  };
  stage.replaceChildren(make("div", { class: "cards" }, ...tasks.map(card)));
}

async function takePart(first) {
  const task = await import(`/static/${first.script}`);
  let queue = Promise.resolve();
  let turn = null;

  function show(state) {
    if (state.place !== turn?.place) turn = begin(state);
    turn.show(state.view);
  }

  function begin({ place, total, id, outcome }) {
    if (turn) turn.over = true;
    say();
    const done = place === total;
    write(byId("progress"), `${id} · ${done ? "finished" : `${place + 1} of ${total}`}`);
    byId("instructions").hidden = done;
    stage.replaceChildren(outcome ? make("p", { id: "outcome" }, task.outcome(outcome)) : "");
    if (done) stage.append(make("h2", {}, "Thank you"), make("p", {}, `All your answers are saved, under the id ${id}.`));

    // Requests go one at a time, in order. Each resolves to whether the server took it.
    const exchange = (move) =>
      (queue = queue.then(async () => {
        if (seat.over) return false;
        const query = `place=${place}&since=${seat.since}`;
        const taken = move && (await ask(`move?${query}`, { place, ...move }));
        if (taken) say();
        const state = taken || (await ask(`state?${query}`));
        if (state) show(state);
        return Boolean(taken);
      }));
    const seat = { place, since: 0, over: done, exchange, show() {} };
    if (!done) seat.show = task.begin(stage, seat);
    return seat;
  }

  document.title = first.title;
  write(byId("title"), first.title);
  write(byId("instructions"), first.instructions);
  byId("scripted").hidden = !first.scripted;
  show(first);
}

const state = await ask("state");
if (state?.lobby) lobby(state.lobby);
else if (state) await takePart(state);
