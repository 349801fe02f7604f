// ISQA's viewer: the image, beside each run's sketch, boxes and answer in one round.
const { runs, games, images } = JSON.parse(byId("content").textContent);

// Return a filter for the episodes that ended right (or wrong) after beginning otherwise, and in
// which boxes were (or were not) requested before the answer last changed.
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
  filters["where the runs disagree"] = (turns, episode) =>
    episode.plays.some((other) => other && other.at(-1).answer !== turns.at(-1).answer);
}

let round = 0;

// Whatever comes from a run enters the page as a text node, never as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function panel(episode, layers, ...lines) {
  const stack = element("div", { className: "stack" }, ...layers);
  stack.style.aspectRatio = `${episode.size[1]} / ${episode.size[0]}`;
  return element("figure", {}, stack, element("figcaption", {}, ...lines));
}

function boxLayer(episode, boxes) {
  const make = (tag, attributes) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };
  const layer = make("svg", { viewBox: `0 0 ${episode.size[1]} ${episode.size[0]}` });
  for (const [x, y, right, bottom, weight] of boxes) {
    const size = { width: right - x, height: bottom - y };
    layer.append(make("rect", { x, y, ...size, "fill-opacity": weight / 1500 }));
  }
  return layer;
}

function imagePanel(episode) {
  const source = images[episode.image];
  const truth = episode.truth.map(([answer, count]) => (count > 1 ? `${answer} (${count})` : answer));
  return panel(
    episode,
    source ? [element("img", { src: source, alt: "The sender's image" })] : [],
    element("p", { id: "truth" }, `Truth: ${truth.join(", ") || "unknown"}`),
    element("p", { className: "quiet" }, `Episode ${episode.id}${source ? "" : ", without its image"}`),
  );
}

function playPanel(episode, turns, run) {
  const turnsSoFar = turns.slice(0, round + 1);
  const turn = turnsSoFar.at(-1);
  const over = round >= turns.length;
  const layers = turnsSoFar.map((shown, index) =>
    element("img", { src: shown.ink, alt: `Ink of round ${index + 1}`, className: index && index === round ? "" : "old" }),
  );
  const verdict = turn.right === null ? "" : turn.right ? "right" : "wrong";
  const cost = turnsSoFar.reduce((sum, shown) => sum + shown.cost, 0);
  const moves = over
    ? `Ended in round ${turns.length}`
    : `${"bits" in turn ? `${turn.bits} bits sent` : `${turn.pixels} pixels drawn`}, ${turn.boxes.length} boxes asked for`;
  // A later image or text replaces the earlier one.
  const picture = turnsSoFar.findLast((shown) => shown.picture)?.picture;
  const text = turnsSoFar.findLast((shown) => "text" in shown)?.text;
  const file = turnsSoFar.findLast((shown) => shown.file)?.file;
  const link = file && element("a", { href: file.url, download: `message${file.suffix}` }, `Download the message (${file.suffix})`);
  return panel(
    episode,
    [
      ...(picture ? [element("img", { src: picture, alt: "The image that was sent", className: "sent" })] : []),
      ...layers,
      boxLayer(episode, over ? [] : turn.boxes),
    ],
    ...(text === undefined ? [] : [element("p", { className: "text" }, `Text: ${text}`)]),
    ...(link ? [element("p", {}, link)] : []),
    element("p", { className: `answer ${verdict}` }, `Answer: ${turn.answer || "none given"}${verdict && ` (${verdict})`}`),
    element("p", { className: "moves" }, `${moves}. Cost so far: ${cost}.`),
    element("p", { className: "quiet" }, `${letter(run)}: ${runs[run]}`),
  );
}

function draw(episode, address) {
  const rounds = episode ? Math.max(...episode.plays.map((turns) => turns?.length ?? 0)) : 0;
  round = Math.max(0, Math.min((parseInt(address.at) || 1) - 1, rounds - 1));
  byId("round").value = episode ? `Round ${round + 1} of ${rounds}` : "No round";
  byId("question").textContent = episode ? episode.question : "No episode matches.";
  const plays = episode?.plays.flatMap((turns, run) => (turns ? [playPanel(episode, turns, run)] : []));
  byId("panels").replaceChildren(...(episode ? [imagePanel(episode), ...plays] : []));
  byId("previous-round").disabled = round === 0;
  byId("next-round").disabled = round >= rounds - 1;
}

const textOf = (episode) => episode.question;
const browser = browse({ runs, games, filters, textOf, buttons: ["previous-game", "next-game"], draw });
for (const [key, id, by] of [["ArrowUp", "previous-round", -1], ["ArrowDown", "next-round", 1]]) {
  byId(id).onclick = () => browser.moveTo(round + 1 + by);
  browser.keys[key] = () => byId(id).click();
}
browser.read();
