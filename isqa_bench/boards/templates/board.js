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
    all("#ranking [aria-sort]").forEach((sorted) => sorted.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", order);
    const sign = order === "ascending" ? 1 : -1;
    const compare = (a, b) => (numeric ? isNaN(a) - isNaN(b) || sign * (a - b) : sign * a.localeCompare(b));
    all("#ranking tbody").forEach((group) => {
      const rows = all(".row", group);
      rows.forEach((row, index) => (row.firstIndex ??= index));
      group.append(...rows.sort((a, b) => compare(key(a), key(b)) || a.firstIndex - b.firstIndex));
    });
  };
});

all("#filters").forEach((form) => {
  const rows = all("#ranking .row");
  form.oninput = () => {
    const words = form.querySelector("input").value.toLowerCase().split(/\s+/);
    const chosen = all("select", form).filter((select) => select.value);
    for (const row of rows) {
      const parts = all(".part", row).map((part) => [part.dataset.role, part.textContent]);
      const has = (select) => parts.some(([role, name]) => role === select.dataset.role && name === select.value);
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

// The page holds each row's difference from each later row, with its interval, p, and whether it is significant.
all("#compare").forEach((form) => {
  const pairs = JSON.parse(document.getElementById("pairs").textContent);
  const [first, second] = all("select", form);
  const verdict = () => {
    const [a, b] = [first.selectedIndex, second.selectedIndex];
    if (a === b) return "Choose two different rows.";
    const [value, low, high, p, significant] = pairs[Math.min(a, b)][Math.abs(a - b) - 1].split(" ");
    const signed = (text) => (+text === 0 ? "" : +text > 0 === a < b ? "+" : "-") + text.replace("-", "");
    if (!p) return `${first.value} against ${second.value}: ${signed(value)}. There are too few episodes for a verdict.`;
    const verb = form.dataset[significant === "0" ? "insignificant" : +value > 0 === a < b ? "higher" : "lower"];
    const ends = (a < b ? [low, high] : [high, low]).map(signed).join(" to ");
    const sentence = `${first.value} ${verb} ${second.value}: ${signed(value)} (95% interval ${ends}, corrected p ${p}).`;
    return significant === "0" && low * high > 0 ? `${sentence} ${form.dataset.amongMany}` : sentence;
  };
  form.oninput = () => (document.getElementById("verdict").textContent = verdict());
  form.oninput();
});
