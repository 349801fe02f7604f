// A double click, a double tap or a held Enter is one action, even if its first half changes the page.

import { make, pause } from "./dom.js";

export const DOUBLE_CLICK = 0.5; // seconds

export function makePressesSingle() {
  let onButton = false;
  const swallow = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };

  // For a moment, a second press on the same spot reaches nothing.
  function cover({ clientX, clientY }) {
    const shield = document.body.appendChild(make("div", { class: "shield", onmousedown: swallow, onclick: swallow }));
    Object.assign(shield.style, { left: `${clientX}px`, top: `${clientY}px` });
    pause(DOUBLE_CLICK).then(() => shield.remove());
  }

  function click(event) {
    // `detail` counts the clicks of one gesture, at the pace that the person has set, and is 0 for keys.
    if (event.detail > 1 && onButton) return swallow(event);
    if (event.detail !== 1) return;
    onButton = Boolean(event.target.closest("button"));
    if (onButton) cover(event);
  }

  addEventListener("click", click, true);
  addEventListener("keydown", (event) => event.key === "Enter" && event.repeat && swallow(event), true);
}
