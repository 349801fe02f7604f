// Replays Pictionary episodes: for each run, the canvas, the chat and a timeline of both seats.
const { runs, games, size, pen } = JSON.parse(byId("content").textContent);
const SPEED = 3;
const LABELS = { up: "thumb up", down: "thumb down", "?": "?" };
const filters = { all: () => true, won: (play) => play.won, lost: (play) => !play.won };
if (runs.length > 1) filters["where the runs disagree"] = (play, game) => game.plays.some((other) => other && other.won !== play.won);

let game;
let time = 0;
let frame = null;

// Whatever comes from a run enters the page as a text node, never as markup.
function make(tag, attributes, ...children) {
  const isSvg = ["svg", "polyline", "rect"].includes(tag);
  const element = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function shape(event, latest) {
  if (event.points) {
    const at = time - event.start;
    const points = event.points.filter((point) => point[2] <= at || time >= event.end);
    const [last, next] = [points.at(-1), event.points[points.length]];
    const share = next ? (at - last[2]) / (next[2] - last[2]) : 0;
    points.push(next ? last.map((value, axis) => value + share * (next[axis] - value)) : last);
    return make("polyline", { points: points.map(([x, y]) => `${x},${y}`).join(" ") });
  }
  const [x, y, right, bottom] = event.box;
  const style = event.kind === "erase" ? { fill: "white", stroke: "none" } : { stroke: latest ? "#e69f00" : "none" };
  return make("rect", { x, y, width: right - x, height: bottom - y, ...style });
}

function canvas(play) {
  const marks = play.events.filter((event) => (event.points && event.start < time) || (event.box && event.end <= time));
  const style = { fill: "none", stroke: "black", "stroke-width": pen, "stroke-linecap": "round", "stroke-linejoin": "round" };
  const shapes = marks.map((mark) => shape(mark, mark === marks.at(-1)));
  return make("svg", { class: "canvas", viewBox: `0 0 ${size} ${size}`, role: "img", "aria-label": "The canvas", ...style }, ...shapes);
}

function chat(play) {
  const lines = play.events.filter((event) => event.end <= time && (event.text || LABELS[event.kind]));
  const guesses = play.events.filter((event) => event.kind === "guess");
  const words = (event) => event.text ?? LABELS[event.kind] + ("on" in event ? ` on “${guesses[event.on].text}”` : "");
  const line = (event) => make("li", {}, make("time", {}, `${event.end.toFixed(1)} s `), `${event.role}: ${words(event)}`);
  return make("ol", { class: "chat" }, ...lines.map(line));
}

function timeline(play, length) {
  const across = (seconds) => (400 * seconds) / length;
  const bar = ({ kind, role, start, end }) =>
    make("rect", { class: kind === "?" ? "puzzled" : kind, x: across(start), width: Math.max(0.5, across(end - start) - 0.3), y: role === "drawer" ? 3 : 21, height: 14 });
  const cursor = make("rect", { x: Math.min(across(time), 399), width: 1, height: 38 });
  const element = make("svg", { class: "timeline", viewBox: "0 0 400 38" }, ...play.events.map(bar), cursor);
  element.onpointerdown = (event) => {
    const { left, width } = element.getBoundingClientRect();
    browser.moveTo((((event.clientX - left) / width) * length).toFixed(2));
  };
  return element;
}

const lengthOf = (game) => (game ? Math.max(...game.plays.map((play) => play?.seconds ?? 0)) : 0);

function seek(to) {
  const length = lengthOf(game);
  time = Math.min(to, length);
  Object.assign(byId("time"), { max: length, value: time });
  byId("clock").value = `${time.toFixed(1)} s`;
  byId("word").textContent = game ? game.word + (game.pos && ` (${game.pos})`) : "No episode matches.";
  const figure = (play, run) =>
    make(
      "figure",
      {},
      make("div", { class: "table" }, canvas(play), chat(play)),
      timeline(play, length),
      make("figcaption", {}, `${play.won ? "Won" : "Lost"} at ${play.seconds.toFixed(1)} s. `, make("span", { class: "quiet" }, `${letter(run)}: ${runs[run]}`)),
    );
  byId("plays").replaceChildren(...(game?.plays.flatMap((play, run) => (play ? [figure(play, run)] : [])) ?? []));
  for (const log of document.querySelectorAll(".chat")) log.scrollTop = log.scrollHeight;
}

function pause() {
  cancelAnimationFrame(frame);
  frame = null;
  byId("play").textContent = "Play";
}

function play(before = performance.now()) {
  byId("play").textContent = "Pause";
  frame = requestAnimationFrame((now) => {
    seek(time + (SPEED * Math.max(0, now - before)) / 1000);
    if (time < lengthOf(game)) play(now);
    else pause();
  });
}

function draw(chosen, address) {
  pause();
  game = chosen;
  seek(address.at >= 0 ? Number(address.at) : Infinity);
}

const browser = browse({ runs, games, filters, textOf: (entry) => entry.word, buttons: ["previous", "next"], draw });
byId("play").onclick = () => {
  if (frame !== null) return browser.moveTo(time.toFixed(2));
  if (time >= lengthOf(game)) time = 0;
  play();
};
byId("time").oninput = () => seek(Number(byId("time").value));
byId("time").onchange = () => browser.moveTo(time < lengthOf(game) ? time : undefined);
browser.read();
