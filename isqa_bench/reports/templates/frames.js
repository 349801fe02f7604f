const { runs, games, metric, bounds } = JSON.parse(byId("content").textContent);

const middle = (bounds[0] + bounds[1]) / 2;
const filters = {
  all: () => true,
  [`${metric} over ${middle}`]: (play) => play.score !== null && play.score > middle,
  [`${metric} at most ${middle}`]: (play) => play.score !== null && play.score <= middle,
};
if (runs.length > 1) {
  filters["where the runs disagree"] = (play, game) => game.plays.some((other) => other && other.score !== play.score);
}

// Whatever comes from a run enters the page as a text node, never as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const figure = ({ image, title, caption }) =>
  element(
    "figure",
    {},
    element("img", { src: image, alt: title }),
    element("figcaption", {}, element("div", { className: "quiet" }, title), caption),
  );

function section(play, run) {
  const score = !play ? "not played" : play.score === null ? "not scored" : `${metric} ${+play.score.toPrecision(3)}`;
  const frames = element("div", { className: "frames" }, ...(play?.frames ?? []).map(figure));
  const links = (play?.files ?? []).map(({ url, suffix }) =>
    element("p", {}, element("a", { href: url, download: `message${suffix}` }, `Download the message (${suffix})`)),
  );
  return element("section", {}, element("h3", {}, `${letter(run)}: ${runs[run]} (${score})`), frames, ...links);
}

function draw(game) {
  byId("title").textContent = game?.title ?? "";
  byId("plays").replaceChildren(...(game?.plays ?? []).map(section));
}

browse({ runs, games, filters, textOf: (game) => game.title, buttons: ["previous", "next"], draw }).read();
