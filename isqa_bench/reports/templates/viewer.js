"use strict";
const byId = (id) => document.getElementById(id);
const { runs, games, images: imagePairs } = JSON.parse(byId("content").textContent);
const images = new Map(imagePairs);
const letter = (run) => String.fromCharCode(65 + run);

const filters = {
  all: () => true,
  right: (turns) => turns.at(-1).right === true,
  wrong: (turns) => turns.at(-1).right === false,
  "fixed by feedback": (turns) => turns[0].right === false && turns.at(-1).right,
  "spoiled by feedback": (turns) => turns[0].right && turns.at(-1).right === false,
};
if (runs.length > 1) {
  filters["where the runs disagree"] = (turns, game) =>
    game.plays.some((other) => other.at(-1).answer !== turns.at(-1).answer);
}

let shown = [];
let place = 0;
let round = 0;

// Whatever comes from a run enters the page as a text node, never as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function panel(game, layers, ...lines) {
  const stack = element("div", { className: "stack" }, ...layers);
  stack.style.aspectRatio = `${game.size[1]} / ${game.size[0]}`;
  return element("figure", {}, stack, element("figcaption", {}, ...lines));
}

function boxLayer(game, boxes) {
  const make = (tag, attributes) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  };
  const layer = make("svg", { viewBox: `0 0 ${game.size[1]} ${game.size[0]}` });
  for (const [x, y, right, bottom, weight] of boxes) {
    const size = { width: right - x, height: bottom - y };
    layer.append(make("rect", { x, y, ...size, "fill-opacity": weight / 1500 }));
  }
  return layer;
}

function imagePanel(game) {
  const source = images.get(game.image);
  const truth = game.truth.map(([answer, count]) => (count > 1 ? `${answer} (${count})` : answer));
  return panel(
    game,
    source ? [element("img", { src: source, alt: "The sender's image" })] : [],
    element("p", { id: "truth" }, `Truth: ${truth.join(", ") || "unknown"}`),
    element("p", { className: "quiet" }, `Episode ${game.id}${source ? "" : ", without its image"}`),
  );
}

function playPanel(game, turns, run) {
  const sofar = turns.slice(0, round + 1);
  const turn = sofar.at(-1);
  const over = round >= turns.length;
  const layers = sofar.map((each, at) =>
    element("img", { src: each.ink, alt: `Ink of round ${at + 1}`, className: at && at === round ? "" : "old" }),
  );
  const verdict = turn.right === null ? "" : turn.right ? "right" : "wrong";
  const cost = sofar.reduce((sum, each) => sum + each.cost, 0);
  const moves = over
    ? `Ended in round ${turns.length}`
    : `${turn.pixels} pixels drawn, ${turn.boxes.length} boxes asked for`;
  return panel(
    game,
    [...layers, boxLayer(game, over ? [] : turn.boxes)],
    element("p", { className: `answer ${verdict}` }, `Answer: ${turn.answer}${verdict && ` (${verdict})`}`),
    element("p", { className: "moves" }, `${moves}. Cost so far: ${cost}.`),
    element("p", { className: "quiet" }, `${letter(run)}: ${runs[run]}`),
  );
}

function draw() {
  place = Math.max(0, Math.min(place, shown.length - 1));
  const game = shown[place];
  const rounds = game ? Math.max(...game.plays.map((turns) => turns.length)) : 0;
  round = Math.max(0, Math.min(round, rounds - 1));
  byId("place").value = game ? `Game ${place + 1} of ${shown.length}` : "No game";
  byId("round").value = game ? `Round ${round + 1} of ${rounds}` : "No round";
  byId("question").textContent = game ? game.question : "No game matches.";
  const panels = game ? [imagePanel(game), ...game.plays.map((t, run) => playPanel(game, t, run))] : [];
  byId("panels").replaceChildren(...panels);
  byId("previous-game").disabled = place === 0;
  byId("next-game").disabled = place >= shown.length - 1;
  byId("previous-round").disabled = round === 0;
  byId("next-round").disabled = round >= rounds - 1;
}

function select() {
  const words = byId("search").value.toLowerCase();
  const matching = games.filter((game) => game.question.toLowerCase().includes(words));
  const under = (name) =>
    matching.filter((game) => filters[name](game.plays[byId("run").selectedIndex], game));
  for (const option of byId("filter").options) {
    option.text = `${option.value} (${under(option.value).length})`;
  }
  shown = under(byId("filter").value);
  place = round = 0;
  draw();
}

const steps = {
  ArrowLeft: ["previous-game", -1, 0],
  ArrowRight: ["next-game", 1, 0],
  ArrowUp: ["previous-round", 0, -1],
  ArrowDown: ["next-round", 0, 1],
};
for (const [id, byGames, byRounds] of Object.values(steps)) {
  byId(id).onclick = () => {
    place += byGames;
    round = byGames ? 0 : round + byRounds;
    draw();
  };
}
document.onkeydown = (event) => {
  const plain = !(event.altKey || event.ctrlKey || event.metaKey);
  if (plain && event.key in steps && !event.target.matches("input, select")) {
    event.preventDefault();
    byId(steps[event.key][0]).click();
  }
};

byId("filter").append(...Object.keys(filters).map((name) => new Option(name, name)));
byId("run").append(...runs.map((_, run) => new Option(`run ${letter(run)}`)));
byId("of").hidden = runs.length === 1;
byId("filter").onchange = byId("run").onchange = byId("search").oninput = select;
select();
