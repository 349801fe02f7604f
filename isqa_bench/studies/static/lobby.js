// The lobby. A browser keeps its claim to each seat that it takes, and so gets the same one again.

import { button, byId, make, newId, pause, write } from "./dom.js";
import { kept } from "./kept.js";
import { DOUBLE_CLICK } from "./presses.js";
import { ask, linkTo, say } from "./server.js";

const link = (href, text) => make("a", { href }, text);

export const invitation = (token) => make("p", {}, "Give your partner this link: ", link(linkTo(token), linkTo(token)));

export async function lobby(stage, tasks) {
  write(byId("title"), "Take a seat");
  byId("scripted").hidden = !tasks[0].scripted;
  stage.replaceChildren(make("div", { class: "cards" }, ...(await Promise.all(tasks.map(card)))));
}

async function card({ task, title, instructions }) {
  const claim = kept("localStorage", `claim ${task}`);
  const newClaim = () => claim.set(newId() + newId());
  const held = make("div");
  const seat = button(title, () => join(), { class: "main" });
  const another = button("New seat for someone else", () => {
    newClaim();
    join();
  });

  function showHeld([own, other]) {
    if (!own) return;
    const way = make("p", {}, link(linkTo(own), other ? "Then take your seat" : "Back to your seat"));
    held.replaceChildren(other ? invitation(other) : "", way, make("p", {}, another));
  }

  async function join() {
    if (!claim.get()) newClaim();
    seat.disabled = another.disabled = true;
    say("Getting ready. The first time, this may download models.");
    // The pause keeps a double click's second half from the next page.
    const [{ content, refusal }] = await Promise.all([ask("join", { task, claim: claim.get() }, true), pause(DOUBLE_CLICK)]);
    seat.disabled = another.disabled = false;
    if (refusal) return say(refusal);
    say();
    showHeld(content.tokens);
    if (content.tokens.length === 1) location.assign(linkTo(content.tokens[0]));
  }

  if (claim.get()) showHeld((await ask("claimed", { task, claim: claim.get() })).content?.tokens ?? []);
  return make("section", {}, make("p", {}, seat), held, make("p", {}, instructions));
}
