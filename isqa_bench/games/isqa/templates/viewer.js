const { runs, games, images } = JSON.parse(byId("content").textContent);

// Whether a game ended right (or wrong) having begun otherwise, with boxes (or none) asked for
// before its answer last changed sides.
const turned = (right, withBoxes) => (turns) => {
  if (turns[0].right !== !right || turns.at(-1).right !== right) return false;
  const before = turns.slice(0, turns.findLastIndex((turn) => turn.right !== right) + 1);
  return before.some((turn) => turn.boxes.length) === withBoxes;
};
const filters = {
  all: () => true,
  right: (turns) => turns.at(-1).right === true,
  wrong: (turns) => turns.at(-1).right === false,
  "fixed by feedback": turned(true, true),
  "fixed by more ink": turned(true, false),
  "spoiled by feedback": turned(false, true),
  "spoiled by more ink": turned(false, false),
};
if (runs.length > 1) {
  filters["where the runs disagree"] = (turns, game) =>
    game.plays.some((other) => other && other.at(-1).answer !== turns.at(-1).answer);
}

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
  const source = images[game.image];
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
    element("p", { className: `answer ${verdict}` }, `Answer: ${turn.answer || "none given"}${verdict && ` (${verdict})`}`),
    element("p", { className: "moves" }, `${moves}. Cost so far: ${cost}.`),
    element("p", { className: "quiet" }, `${letter(run)}: ${runs[run]}`),
  );
}

function draw(game, address) {
  const rounds = game ? Math.max(...game.plays.map((turns) => turns?.length ?? 0)) : 0;
  round = Math.max(0, Math.min((parseInt(address.at) || 1) - 1, rounds - 1));
  byId("round").value = game ? `Round ${round + 1} of ${rounds}` : "No round";
  byId("question").textContent = game ? game.question : "No game matches.";
  const plays = game?.plays.flatMap((turns, run) => (turns ? [playPanel(game, turns, run)] : []));
  byId("panels").replaceChildren(...(game ? [imagePanel(game), ...plays] : []));
  byId("previous-round").disabled = round === 0;
  byId("next-round").disabled = round >= rounds - 1;
}

const textOf = (game) => game.question;
const browser = browse({ runs, games, filters, textOf, buttons: ["previous-game", "next-game"], draw });
for (const [key, id, by] of [["ArrowUp", "previous-round", -1], ["ArrowDown", "next-round", 1]]) {
  byId(id).onclick = () => browser.moveTo(round + 1 + by);
  browser.keys[key] = () => byId(id).click();
}
browser.read();
