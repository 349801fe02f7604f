const { runs, games, size, pen } = JSON.parse(byId("content").textContent);
const SPEED = 3;
const SAID = { up: "thumb up", down: "thumb down", "?": "?" };
const filters = { all: () => true, won: (play) => play.won, lost: (play) => !play.won };
if (runs.length > 1) filters["where the runs disagree"] = (play, game) => game.plays.some((each) => each && each.won !== play.won);

let game;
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
  const guesses = play.events.filter((each) => each.kind === "guess");
  const words = (each) => each.text ?? SAID[each.kind] + ("on" in each ? ` on “${guesses[each.on].text}”` : "");
  const line = (each) => make("li", {}, make("time", {}, `${each.end.toFixed(1)} s `), `${each.role}: ${words(each)}`);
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
    browser.moveTo((((event.clientX - left) / width) * length).toFixed(2));
  };
  return made;
}

const lengthOf = (game) => (game ? Math.max(...game.plays.map((each) => each?.seconds ?? 0)) : 0);

function go(to) {
  const length = lengthOf(game);
  time = Math.min(to, length);
  Object.assign(byId("time"), { max: length, value: time });
  byId("clock").value = `${time.toFixed(1)} s`;
  byId("word").textContent = game ? game.word + (game.pos && ` (${game.pos})`) : "No game matches.";
  const figure = (play, run) =>
    make(
      "figure",
      {},
      make("div", { class: "table" }, canvas(play), chat(play)),
      timeline(play, length),
      make("figcaption", {}, `${play.won ? "Won" : "Lost"} at ${play.seconds.toFixed(1)} s. `, make("span", { class: "quiet" }, `${letter(run)}: ${runs[run]}`)),
    );
  byId("plays").replaceChildren(...(game?.plays.flatMap((play, run) => (play ? [figure(play, run)] : [])) ?? []));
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
    if (time < lengthOf(game)) play(now);
    else pause();
  });
}

function draw(chosen, address) {
  pause();
  game = chosen;
  go(address.at >= 0 ? Number(address.at) : Infinity);
}

const browser = browse({ runs, games, filters, textOf: (each) => each.word, buttons: ["previous", "next"], draw });
byId("play").onclick = () => {
  if (frame !== null) return browser.moveTo(time.toFixed(2));
  if (time >= lengthOf(game)) time = 0;
  play();
};
byId("time").oninput = () => go(Number(byId("time").value));
byId("time").onchange = () => browser.moveTo(time < lengthOf(game) ? time : undefined);
browser.read();
