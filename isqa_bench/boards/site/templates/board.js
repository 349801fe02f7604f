const all = (selector, within = document) => [...within.querySelectorAll(selector)];
all("form").forEach((form) => {
  form.hidden = false;
  form.onsubmit = (event) => event.preventDefault();
});

// Rows sort within their group, and a cell with no number goes last either way.
all("#ranking thead th").forEach((heading, column) => {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  const numeric = column === 0 || heading.matches(".number");
  const key = (row) => (numeric ? parseFloat : String)(row.cells[column].textContent.trim());
  button.onclick = () => {
    const reverse = { ascending: "descending", descending: "ascending" };
    const order = reverse[heading.getAttribute("aria-sort")] ?? heading.dataset.order ?? "descending";
    all("#ranking [aria-sort]").forEach((each) => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", order);
    const sign = order === "ascending" ? 1 : -1;
    const compare = (a, b) => (numeric ? isNaN(a) - isNaN(b) || sign * (a - b) : sign * a.localeCompare(b));
    all("#ranking tbody").forEach((group) => {
      const rows = all(".row", group);
      rows.forEach((row, place) => (row.place ??= place));
      group.append(...rows.sort((a, b) => compare(key(a), key(b)) || a.place - b.place));
    });
  };
});

all("#filters").forEach((form) => {
  const rows = all("#ranking .row");
  form.oninput = () => {
    const words = form.querySelector("input").value.toLowerCase().split(/\s+/);
    const chosen = all("select", form).filter((each) => each.value);
    for (const row of rows) {
      const parts = all(".part", row).map((each) => [each.dataset.place, each.textContent]);
      const has = (select) => parts.some(([place, name]) => place === select.dataset.place && name === select.value);
      const text = `${row.cells[1].textContent} ${row.dataset.names}`.toLowerCase();
      row.hidden = !(chosen.every(has) && words.every((word) => text.includes(word)));
    }
    all("#ranking tbody").forEach((group) => (group.hidden = all(".row", group).every((row) => row.hidden)));
    const [shown, output] = [rows.filter((row) => !row.hidden).length, form.querySelector("output")];
    output.value = `${shown} of ${rows.length} rows`;
    output.classList.toggle("wide", shown === rows.length);
  };
  form.oninput();
});

// The page holds each row less each later one: the difference, its interval, p, and whether it is real.
all("#compare").forEach((form) => {
  const pairs = JSON.parse(document.getElementById("pairs").textContent);
  const [first, second] = all("select", form);
  const verdict = () => {
    const [a, b] = [first.selectedIndex, second.selectedIndex];
    if (a === b) return "Choose two different rows.";
    const [value, low, high, p, real] = pairs[Math.min(a, b)][Math.abs(a - b) - 1].split(" ");
    const signed = (text) => (+text === 0 ? "" : +text > 0 === a < b ? "+" : "-") + text.replace("-", "");
    if (!p) return `${first.value} against ${second.value}: ${signed(value)}. There are too few games for a verdict.`;
    const verb = real === "0" ? "is not significantly different from" : +value > 0 === a < b ? "beats" : "loses to";
    const ends = (a < b ? [low, high] : [high, low]).map(signed).join(" to ");
    const said = `${first.value} ${verb} ${second.value}: ${signed(value)} (95% interval ${ends}, corrected p ${p}).`;
    return real === "0" && low * high > 0 ? `${said} ${form.dataset.amongMany}` : said;
  };
  form.oninput = () => (document.getElementById("verdict").textContent = verdict());
  form.oninput();
});
