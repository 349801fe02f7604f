// The URL holds the search, the filters, the order and the ticked rows, and the page is drawn from it.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const data = JSON.parse(byId("compared").textContent);
const [form, rows, ticks] = [byId("filters"), all(".listing .row"), all(".listing .place input")];
const fields = all("input, select", form);
let state;

function change(values) {
  for (const [key, value] of Object.entries(values)) value ? state.set(key, value) : state.delete(key);
  const url = new URL(location);
  url.search = state;
  history.replaceState(null, "", url);
  draw();
}

function filter() {
  const words = form.elements.search.value.toLowerCase().split(/\s+/);
  const chosen = all("select", form).filter((select) => select.value);
  for (const row of rows) {
    const parts = all(".part", row).map((part) => [part.dataset.role, part.textContent]);
    const has = (select) => parts.some(([role, name]) => role === select.dataset.role && name === select.value);
    const text = `${row.cells[1].textContent} ${row.dataset.names}`.toLowerCase();
    row.hidden = !(chosen.every(has) && words.every((word) => text.includes(word)));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  for (const listing of all(".listing")) {
    listing.hidden = all(".row", listing).every((row) => row.hidden);
    if (listing.matches("details") && shown < rows.length) listing.open = true;
  }
  form.querySelector("output").value = shown < rows.length ? `${shown} of ${rows.length} rows` : "";
}

// Rows sort within their table, and a cell with no number goes last either way.
function sort() {
  const order = state.get("order") === "descending" ? "descending" : "ascending";
  for (const table of all(".listing table")) {
    const headings = all("thead th", table);
    const column = headings.findIndex((heading) => heading.textContent === state.get("sort"));
    headings.forEach((heading, index) => (heading.ariaSort = index === column ? order : null));
    if (column < 0) continue;
    const numeric = headings[column].matches(".number, .place");
    const key = ({ cells }) => (numeric ? parseFloat : String)(cells[column].dataset.value ?? cells[column].textContent.trim());
    const sign = order === "ascending" ? 1 : -1;
    const compare = (a, b) => (numeric ? isNaN(a) - isNaN(b) || sign * (a - b) : sign * a.localeCompare(b));
    table.tBodies[0].append(...rows.filter((row) => table.contains(row)).sort((a, b) => compare(key(a), key(b))));
  }
}

// The page holds each row's difference from each later row, with its interval, p, and whether it is significant.
function verdict(a, b) {
  const [first, second] = [data.rows[a].label, data.rows[b].label];
  const [value, low, high, p, significant] = data.pairs[Math.min(a, b)][Math.abs(a - b) - 1].split(" ");
  const signed = (text) => (+text === 0 ? "" : +text > 0 === a < b ? "+" : "-") + text.replace("-", "");
  if (!p) return `${first} against ${second}: ${signed(value)}${data.unit}. There are too few episodes for a verdict.`;
  const verb = data.phrases[significant === "0" ? 0 : +value > 0 === a < b ? 1 : -1];
  const ends = (a < b ? [low, high] : [high, low]).map(signed).join(" to ");
  const sentence = `${first} ${verb} ${second}: ${signed(value)}${data.unit} (95% interval ${ends}, corrected p ${p}).`;
  return significant === "0" && low * high > 0 ? `${sentence} ${data.amongMany}` : sentence;
}

function sketchesOf(row) {
  const figures = row.sketches.map(([png, caption]) => {
    const image = element("img", { src: `data:image/png;base64,${data.pngs[png]}`, alt: `A sketch by ${row.label}` });
    return element("figure", {}, image, element("figcaption", {}, caption));
  });
  const body = figures.length ? element("div", { className: "strip" }, ...figures) : element("p", { className: "note" }, "No sketches are shown for this row.");
  return element("section", { className: "ticked" }, element("h3", {}, row.label, " ", element("span", { className: "note" }, row.score)), body);
}

const tickedIds = () => [...new Set((state.get("rows") ?? "").split(" "))].filter((id) => data.rows.some((row) => row.id === id));

function compare() {
  const ids = tickedIds();
  const indices = ids.map((id) => data.rows.findIndex((row) => row.id === id));
  ticks.forEach((tick) => (tick.checked = ids.includes(tick.value)));
  byId("comparison").hidden = !ids.length;
  const sentences = indices.slice(1).map((other) => verdict(indices[0], other));
  if (ids.length === 1) sentences.push("Tick another row to test the difference.");
  byId("verdict").replaceChildren(...sentences.map((sentence) => element("p", {}, sentence)));
  all(".ticked").forEach((section) => section.remove());
  byId("sketches").append(...indices.map((index) => sketchesOf(data.rows[index])));
}

function draw() {
  filter();
  sort();
  compare();
}

function restore() {
  state = new URLSearchParams(location.search);
  for (const field of fields) {
    field.value = state.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  draw();
}

for (const heading of all(".listing thead th")) {
  const onclick = () => {
    const reverse = { ascending: "descending", descending: "ascending" };
    change({ sort: heading.textContent, order: reverse[heading.ariaSort] ?? heading.dataset.order ?? "descending" });
  };
  heading.append(element("button", { type: "button", onclick }, ...heading.childNodes));
}
for (const tick of ticks) {
  tick.hidden = false;
  tick.onchange = () => {
    const others = tickedIds().filter((id) => id !== tick.value);
    change({ rows: (tick.checked ? [...others, tick.value] : others).join(" ") });
  };
}
byId("clear").onclick = () => change({ rows: "" });
form.hidden = false;
form.onsubmit = (event) => event.preventDefault();
form.oninput = () => change(Object.fromEntries(fields.map((field) => [field.name, field.value])));
addEventListener("pageshow", restore);
addEventListener("popstate", restore);
restore();
