// The lobby. A browser stores a secret claim for each seat that it takes, and so can get that seat back.

import { button, byId, make, newId, pause, write } from "./dom.js";
import { stored } from "./storage.js";
import { DOUBLE_CLICK } from "./presses.js";
import { ask, attempt, linkTo, say } from "./server.js";

const POLL = 1; // seconds

const link = (href, text) => make("a", { href }, text);

export const invitation = (token) => make("p", {}, "Give your partner this link: ", link(linkTo(token), linkTo(token)));

export async function lobby(stage, tasks) {
  write(byId("title"), "Take a seat");
  byId("scripted").hidden = !tasks[0].scripted;
  stage.replaceChildren(make("div", { class: "cards" }, ...(await Promise.all(tasks.map(card)))));
}

async function card({ task, title, instructions }) {
  const claim = stored("localStorage", `claim ${task}`);
  const newClaim = () => claim.set(newId() + newId());
  const claimed = make("div");
  const seat = button(title, () => join(), { class: "main" });
  const another = button("New seat for someone else", () => {
    newClaim();
    join();
  });

  // Links that have not changed are kept, since replacing one would lose a tap on it.
  let shown = "";
  function showClaimed([token, partnerToken]) {
    if (!token || shown === `${token} ${partnerToken}`) return;
    shown = `${token} ${partnerToken}`;
    const seatLink = make("p", {}, link(linkTo(token), partnerToken ? "Then take your seat" : "Back to your seat"));
    claimed.replaceChildren(partnerToken ? invitation(partnerToken) : "", seatLink, make("p", {}, another));
    if (partnerToken) hideOnceUsed(claim.get());
  }

  // The partner's link leads to the word that they draw, so it goes as soon as they have opened it.
  async function hideOnceUsed(watched) {
    for (await pause(POLL); claim.get() === watched; await pause(POLL)) {
      const { content } = await attempt("claimed", { task, claim: watched });
      if (content?.tokens?.length === 1 && claim.get() === watched) return showClaimed(content.tokens);
    }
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
    showClaimed(content.tokens);
    if (content.tokens.length === 1) location.assign(linkTo(content.tokens[0]));
  }

  if (claim.get()) showClaimed((await ask("claimed", { task, claim: claim.get() })).content?.tokens ?? []);
  return make("section", {}, make("p", {}, seat), claimed, make("p", {}, instructions));
}
