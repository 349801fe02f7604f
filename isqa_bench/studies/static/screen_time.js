// Measures how long a round has been on screen. The server keeps the count through reloads and other tabs.

import { stopwatch } from "./dom.js";
import { attempt } from "./server.js";

const REPORT_INTERVAL = 1; // seconds

export function trackScreenTime(place, round, before) {
  let total = before;
  let running = document.hidden ? null : stopwatch();
  const seconds = () => total + (running?.() ?? 0);

  async function report(leaving) {
    const { status, content } = await attempt("watch", { place, round, seconds: seconds(), leaving }, { keepalive: leaving });
    if (status === 200) total += Math.max(content.seconds - seconds(), 0);
  }

  function setVisible(shown) {
    [total, running] = [seconds(), shown ? stopwatch() : null];
    report(!shown);
  }

  const listening = new AbortController();
  const { signal } = listening;
  addEventListener("visibilitychange", () => setVisible(!document.hidden), { signal });
  addEventListener("pagehide", () => setVisible(false), { signal });
  const timer = setInterval(() => running && report(false), 1000 * REPORT_INTERVAL);
  return {
    seconds: () => Math.round(1000 * seconds()) / 1000,
    stop() {
      listening.abort();
      clearInterval(timer);
    },
  };
}
