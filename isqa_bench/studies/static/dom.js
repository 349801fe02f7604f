// Building a page. Whatever anyone typed enters it as a text node, never as markup.

const DRAWN = ["svg", "g", "image", "rect", "circle", "polyline"];

export const byId = (id) => document.getElementById(id);

export function make(tag, attributes = {}, ...children) {
  const made = DRAWN.includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made[name] = value;
    else made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

export const button = (label, onclick, attributes = {}) => make("button", { type: "button", onclick, ...attributes }, label);

export const textBox = (label) =>
  make("input", { type: "text", maxlength: 100, "aria-label": label, placeholder: label, autocomplete: "off", autocapitalize: "off" });

export const row = (...children) => make("div", { class: "row" }, ...children);

// Only on a change, so that a screen reader does not repeat it and a selection lasts.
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

// Scrolls so that as much as fits of the element is in view, from its top.
export function reveal(element) {
  scrollTo(0, 0);
  element.scrollIntoView({ block: "nearest" });
}

export const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

export const pause = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

// It gives the seconds since it was made.
export function stopwatch() {
  const start = performance.now();
  return () => Math.round(performance.now() - start) / 1000;
}
