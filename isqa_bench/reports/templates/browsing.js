// Filters, search and stepping, for the page of any game. What is shown follows from the address
// alone, so Back, a reload and a link all give a page whose controls say what it shows.
const byId = (id) => document.getElementById(id);
const letter = (run) => (run < 26 ? "" : letter(Math.floor(run / 26) - 1)) + String.fromCharCode(65 + (run % 26));

// A game has an `id`, and in `plays` an entry for each run, null where that run did not play it.
// A filter tests one play. `draw(game, address)` gets no game where none matches.
function browse({ runs, games, filters, textOf, buttons, draw }) {
  const ANY = "any";
  const letters = runs.map((_, run) => letter(run));
  const usual = { filter: "all", run: games.some((game) => game.plays.includes(null)) ? ANY : "A", search: "" };
  let address, shown, place;

  function show() {
    const state = { ...usual, ...address };
    const filter = Object.hasOwn(filters, state.filter) ? state.filter : usual.filter;
    const run = [...letters, ANY].includes(state.run) ? state.run : usual.run;
    const matching = games.filter((game) => textOf(game).toLowerCase().includes(state.search.toLowerCase()));
    const under = (name) =>
      matching.filter((game) => game.plays.some((play, at) => play && [ANY, letters[at]].includes(run) && filters[name](play, game)));
    for (const option of byId("filter").options) option.text = `${option.value} (${under(option.value).length})`;
    byId("filter").value = filter;
    byId("run").value = run;
    if (byId("search").value !== state.search) byId("search").value = state.search;
    shown = under(filter);
    place = shown.findIndex((game) => game.id === state.game);
    byId("missing").hidden = place >= 0 || !("game" in state);
    byId("missing").textContent = `The episode ${state.game} is not among those shown here.`;
    place = Math.max(0, place);
    byId("place").value = shown.length ? `Episode ${place + 1} of ${shown.length}` : "No episode";
    byId(buttons[0]).disabled = place === 0;
    byId(buttons[1]).disabled = place >= shown.length - 1;
    draw(shown[place], state);
    showTranscripts(shown[place], letters.map((name) => (runs.length > 1 ? `Transcript of run ${name}` : "Transcript")));
  }

  // `passing` changes, such as a letter typed, leave no stop for Back.
  function change(changes, passing = false) {
    const entries = Object.entries({ ...address, ...changes });
    address = Object.fromEntries(entries.filter(([key, value]) => value !== undefined && value !== usual[key]));
    show();
    if (shown.length) address.game = shown[place].id;
    history[passing ? "replaceState" : "pushState"](null, "", `#${new URLSearchParams(address)}`);
  }

  function read() {
    address = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    show();
  }

  const start = { game: undefined, at: undefined };
  const step = (by, passing) => shown[place + by] && change({ ...start, game: shown[place + by].id }, passing);
  const keys = { ArrowLeft: (held) => step(-1, held), ArrowRight: (held) => step(1, held) };
  byId(buttons[0]).onclick = () => step(-1);
  byId(buttons[1]).onclick = () => step(1);
  byId("filter").append(...Object.keys(filters).map((name) => new Option(name, name)));
  byId("run").append(...letters.map((name) => new Option(`run ${name}`, name)), new Option("any run", ANY));
  byId("of").hidden = runs.length === 1;
  for (const id of ["filter", "run"]) byId(id).onchange = () => change({ ...start, [id]: byId(id).value });
  byId("search").oninput = () => change({ ...start, search: byId("search").value }, "search" in address);
  document.onkeydown = (event) => {
    if (!event.key?.startsWith("Arrow") || event.altKey || event.ctrlKey || event.metaKey) return;
    // A menu that was just used keeps the focus, and would take the arrows. Space opens it.
    if (event.target.matches("select")) {
      event.preventDefault();
      event.target.blur();
    }
    if (event.key in keys && !event.target.matches("input")) {
      event.preventDefault();
      keys[event.key](event.repeat);
    }
  };
  window.onhashchange = window.onpageshow = read;
  if (!location.hash && games.length) history.replaceState(null, "", `#${new URLSearchParams({ game: games[0].id })}`);
  return { read, keys, moveTo: (at) => change({ at }, true) };
}
