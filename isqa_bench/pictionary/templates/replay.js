"use strict";
const byId = (id) => document.getElementById(id);
const { runs, games, size, pen } = JSON.parse(byId("content").textContent);
const SPEED = 3;
const SAID = { up: "thumb up", down: "thumb down", "?": "?" };
const filters = { all: () => true, won: (plays) => plays[0].won, lost: (plays) => !plays[0].won };
if (runs.length > 1) filters["where the runs disagree"] = (plays) => plays.some((each) => each.won !== plays[0].won);

let shown = [];
let place = 0;
let time = 0;
let frame = null;

// Whatever comes from a run enters the page as a text node, never as markup.
function make(tag, attributes, ...children) {
  const drawn = ["svg", "polyline", "rect"].includes(tag);
  const made = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function shape(event, latest) {
  if (event.points) {
    const at = time - event.start;
    const points = event.points.filter((each) => each[2] <= at || time >= event.end);
    const [last, next] = [points.at(-1), event.points[points.length]];
    const share = next ? (at - last[2]) / (next[2] - last[2]) : 0;
    points.push(next ? last.map((each, axis) => each + share * (next[axis] - each)) : last);
    return make("polyline", { points: points.map(([x, y]) => `${x},${y}`).join(" ") });
  }
  const [x, y, right, bottom] = event.box;
  const look = event.kind === "erase" ? { fill: "white", stroke: "none" } : { stroke: latest ? "#e69f00" : "none" };
  return make("rect", { x, y, width: right - x, height: bottom - y, ...look });
}

function canvas(play) {
  const marks = play.events.filter((each) => (each.points && each.start < time) || (each.box && each.end <= time));
  const look = { fill: "none", stroke: "black", "stroke-width": pen, "stroke-linecap": "round", "stroke-linejoin": "round" };
  const shapes = marks.map((each) => shape(each, each === marks.at(-1)));
  return make("svg", { class: "canvas", viewBox: `0 0 ${size} ${size}`, role: "img", "aria-label": "The canvas", ...look }, ...shapes);
}

function chat(play) {
  const said = play.events.filter((each) => each.end <= time && (each.text || SAID[each.kind]));
  const line = (each) => make("li", {}, make("time", {}, `${each.end.toFixed(1)} s `), `${each.role}: ${each.text ?? SAID[each.kind]}`);
  return make("ol", { class: "chat" }, ...said.map(line));
}

function timeline(play, length) {
  const across = (seconds) => (400 * seconds) / length;
  const bar = ({ kind, role, start, end }) =>
    make("rect", { class: kind === "?" ? "puzzled" : kind, x: across(start), width: Math.max(0.5, across(end - start) - 0.3), y: role === "drawer" ? 3 : 21, height: 14 });
  const cursor = make("rect", { x: Math.min(across(time), 399), width: 1, height: 38 });
  const made = make("svg", { class: "timeline", viewBox: "0 0 400 38" }, ...play.events.map(bar), cursor);
  made.onpointerdown = (event) => {
    const { left, width } = made.getBoundingClientRect();
    go(((event.clientX - left) / width) * length);
  };
  return made;
}

const lengthOf = (game) => (game ? Math.max(...game.plays.map((each) => each.seconds)) : 0);

function go(to) {
  const game = shown[place];
  const length = lengthOf(game);
  time = Math.min(to, length);
  Object.assign(byId("time"), { max: length, value: time });
  byId("clock").value = `${time.toFixed(1)} s`;
  byId("place").value = game ? `Game ${place + 1} of ${shown.length}` : "No game";
  byId("word").textContent = game ? game.word + (game.pos && ` (${game.pos})`) : "No game matches.";
  byId("previous").disabled = place === 0;
  byId("next").disabled = place >= shown.length - 1;
  const figure = (play, run) =>
    make(
      "figure",
      {},
      make("div", { class: "table" }, canvas(play), chat(play)),
      timeline(play, length),
      make("figcaption", {}, `${play.won ? "Won" : "Lost"} at ${play.seconds.toFixed(1)} s. `, make("span", { class: "quiet" }, runs[run])),
    );
  byId("plays").replaceChildren(...(game?.plays.map(figure) ?? []));
  for (const each of document.querySelectorAll(".chat")) each.scrollTop = each.scrollHeight;
}

function pause() {
  cancelAnimationFrame(frame);
  frame = null;
  byId("play").textContent = "Play";
}

function play(before = performance.now()) {
  byId("play").textContent = "Pause";
  frame = requestAnimationFrame((now) => {
    go(time + (SPEED * Math.max(0, now - before)) / 1000);
    if (time < lengthOf(shown[place])) play(now);
    else pause();
  });
}

function open(at) {
  pause();
  place = at;
  go(Infinity);
}

function select() {
  const matching = games.filter((game) => game.word.toLowerCase().includes(byId("search").value.toLowerCase()));
  const under = (name) => matching.filter((game) => filters[name](game.plays));
  for (const option of byId("filter").options) option.text = `${option.value} (${under(option.value).length})`;
  shown = under(byId("filter").value);
  open(0);
}

byId("play").onclick = () => {
  if (frame !== null) return pause();
  if (time >= lengthOf(shown[place])) time = 0;
  play();
};
byId("time").oninput = () => go(Number(byId("time").value));
byId("previous").onclick = () => open(place - 1);
byId("next").onclick = () => open(place + 1);
document.onkeydown = (event) => {
  const button = { ArrowLeft: "previous", ArrowRight: "next" }[event.key];
  if (button && !(event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input, select"))) byId(button).click();
};
byId("filter").append(...Object.keys(filters).map((name) => new Option(name, name)));
byId("filter").onchange = byId("search").oninput = select;
select();
