// The pages that come before an item: consent, and attention checks. Their texts are shown as text.

import { button, byId, make, reveal, row, whileSending, write } from "./dom.js";
import { ask, say, useToken } from "./server.js";

// Shows a gate. `send` takes the reply to it, and shows what comes next.
export function showGate(stage, { kind, id, text, choices }, send) {
  const isConsent = kind === "consent";
  const reply = (choice) => whileSending(panel, () => send({ id, choice }));
  const decline = () => showEnd(stage, "You have declined", "You have given no answers. You can close this page.");
  const buttons = isConsent
    ? [button("I agree", () => reply(""), { class: "main" }), button("I do not agree", decline)]
    : choices.map((choice) => button(choice, () => reply(choice)));
  const heading = make("h2", { tabindex: -1 }, isConsent ? "Consent" : "A quick check");
  const panel = make("div", {}, heading, make("p", { class: "text" }, text), row(...buttons));
  byId("instructions").hidden = true;
  write(byId("progress"), "");
  stage.replaceChildren(panel);
  heading.focus({ preventScroll: true });
  scrollTo(0, 0);
}

function showEnd(stage, title, text) {
  stage.replaceChildren(make("h2", {}, title), make("p", {}, text));
  reveal(stage);
}

// Takes the seat of the id in a crowd's link. It resolves once there is one, so never for a person who declines.
export function arrive(stage) {
  return new Promise((seated) => {
    async function send(reply) {
      const { content, refusal } = await ask(`arrive${location.search}`, reply);
      say();
      if (refusal) showEnd(stage, "Sorry", refusal);
      else if (content.gate) showGate(stage, content.gate, send);
      else seated(useToken(content.token));
    }
    send({});
  });
}

// Returns what a person who has finished takes back to their platform.
export function completion({ code, url }) {
  return [
    code ? make("p", {}, "Your completion code is ", make("strong", { class: "code" }, code)) : "",
    url ? make("p", {}, make("a", { href: url, rel: "noreferrer" }, "Go back to the platform to record that you have finished")) : "",
  ];
}
