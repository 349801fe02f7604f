// How long a round has been on screen. The server keeps the count through reloads and other tabs.

import { stopwatch } from "./dom.js";
import { attempt } from "./server.js";

const REPORT = 1; // seconds

export function watch(place, round, before) {
  let banked = before;
  let running = document.hidden ? null : stopwatch();
  const seconds = () => banked + (running?.() ?? 0);

  async function report(leaving) {
    const { status, content } = await attempt("watch", { place, round, seconds: seconds(), leaving }, { keepalive: leaving });
    if (status === 200) banked += Math.max(content.seconds - seconds(), 0);
  }

  function follow(shown) {
    [banked, running] = [seconds(), shown ? stopwatch() : null];
    report(!shown);
  }

  const listening = new AbortController();
  const { signal } = listening;
  addEventListener("visibilitychange", () => follow(!document.hidden), { signal });
  addEventListener("pagehide", () => follow(false), { signal });
  const timer = setInterval(() => running && report(false), 1000 * REPORT);
  return {
    seconds: () => Math.round(1000 * seconds()) / 1000,
    stop() {
      listening.abort();
      clearInterval(timer);
    },
  };
}
