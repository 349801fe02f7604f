// Helpers for building a page. Text that anyone typed enters it as a text node, never as markup.

const SVG_TAGS = ["svg", "g", "image", "rect", "circle", "polyline"];

export const byId = (id) => document.getElementById(id);

// Creates an element. An attribute whose name starts with "on" is an event handler.
export function make(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

export const button = (label, onclick, attributes = {}) => make("button", { type: "button", onclick, ...attributes }, label);

export const textBox = (label) =>
  make("input", { type: "text", maxlength: 100, "aria-label": label, placeholder: label, autocomplete: "off", autocapitalize: "off" });

export const row = (...children) => make("div", { class: "row" }, ...children);

// Sets an element's text only if it differs, so that a screen reader does not repeat it and a selection lasts.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return make("form", { onsubmit }, ...children);
}

// Runs `send` with the element's controls locked, so that what is shown is what is being stored.
export async function whileSending(element, send) {
  const focused = document.activeElement;
  const controls = [...element.querySelectorAll("button:enabled, input:enabled")];
  const main = element.querySelector("button.main");
  const label = main?.textContent;
  const lock = (locked) => {
    for (const control of controls) control.disabled = locked;
    element.setAttribute("aria-busy", locked);
    element.classList.toggle("locked", locked);
    if (main) main.textContent = locked ? "Sending…" : label;
  };
  lock(true);
  await send();
  lock(false);
  if (element.contains(focused)) focused.focus({ preventScroll: true });
}

export const isLocked = (element) => element.classList.contains("locked");

// Scrolls so that as much as fits of the element is in view, from its top.
export function reveal(element) {
  scrollTo(0, 0);
  element.scrollIntoView({ block: "nearest" });
}

export const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

export const pause = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

// Returns a function that gives the seconds since this call.
export function stopwatch() {
  const start = performance.now();
  return () => Math.round(performance.now() - start) / 1000;
}
