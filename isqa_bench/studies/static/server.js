// Requests to the server. A request is repeated until it is answered, so a restart loses nothing.

import { button, byId, pause } from "./dom.js";

const ROOT = new URL("..", import.meta.url);
const SLOW = 3; // seconds with no reply, after which the page says so
const STALLED = 20; // seconds with no reply, after which it asks again

export let token = new URLSearchParams(location.search).get("token") ?? "";
// Someone who came by a crowd's link gets a token of their own with their seat.
export const useToken = (own) => (token = own);
export const linkTo = (seat) => new URL(`?token=${seat}`, ROOT).href;

let notice = [];
let waiting = false;

// Shows a notice at the foot of the page, or with no arguments clears it.
export function say(...parts) {
  notice = parts;
  if (!waiting) byId("alert").replaceChildren(...parts);
}

function setWaiting(now) {
  if (waiting === now) return;
  waiting = now;
  byId("alert").replaceChildren(...(now ? ["Waiting for the server. Your answers so far are kept."] : notice));
}

// Sends a request, and resolves to the server's `content` or its `refusal`. A `patient` request may take minutes.
export async function ask(path, body, patient = false) {
  for (;;) {
    const slow = patient ? null : setTimeout(setWaiting, 1000 * SLOW, true);
    const { status, content } = await attempt(path, body, patient ? {} : { signal: AbortSignal.timeout(1000 * STALLED) });
    clearTimeout(slow);
    setWaiting(status === 0 || status === 429);
    if (status === 200) return { content };
    if ([409, 413, 422].includes(status)) return { refusal: content.detail };
    if (waiting) {
      await pause(1);
    } else {
      await new Promise((again) => say(`${content.detail} `, button("Try again", again)));
      say();
    }
  }
}

// Sends a request once. The status is 0 if there is no server, or if a proxy's page says so.
export async function attempt(path, body, options) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
  try {
    const response = await fetch(new URL(`api/${path}`, ROOT), { headers, ...request, ...options });
    return { status: response.status, content: await response.json() };
  } catch {
    return { status: 0 };
  }
}
