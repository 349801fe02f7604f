// Talking to the server. A request is repeated until it is answered, so a restart loses nothing.

import { button, byId } from "/static/dom.js";

const token = new URLSearchParams(location.search).get("token") ?? "";

export const say = (...parts) => byId("alert").replaceChildren(...parts);

export const pause = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

export const linkTo = (seat) => new URL(`/?token=${seat}`, location).href;

// The server's answer, or null if it refuses, in which case the page says why.
export async function ask(path, body) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const request = body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers };
  for (;;) {
    const { status, content } = await attempt(`/api/${path}`, request);
    if (status === 200) return content;
    if ([409, 413, 422].includes(status)) {
      say(content.detail);
      return null;
    }
    if (status === 0 || status === 429) {
      say("Waiting for the server. Your answers so far are kept.");
      await pause(1);
    } else {
      await new Promise((again) => say(`${content.detail} `, button("Try again", again)));
    }
    say();
  }
}

async function attempt(path, request) {
  try {
    const response = await fetch(path, request);
    return { status: response.status, content: await response.json() };
  } catch {
    return { status: 0 }; // no server, or a proxy's page that says so
  }
}
