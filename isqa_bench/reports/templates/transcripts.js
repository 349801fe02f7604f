// What agents attached to an episode's moves. Every string goes in as text, and never as markup.
const transcripts = JSON.parse(document.getElementById("transcripts-content").textContent);

function showTranscripts(game, runNames) {
  const make = (tag, text, className = "") => Object.assign(document.createElement(tag), { textContent: text, className });
  const byRun = game && Object.hasOwn(transcripts, game.id) ? transcripts[game.id] : [];
  const columns = byRun.map((entries, run) => {
    const column = make("div", "");
    if (entries.length) column.append(make("h3", runNames[run]));
    for (const entry of entries) {
      const tokens = entry.tokens && `${entry.tokens[0]} tokens in, ${entry.tokens[1]} out`;
      const heading = make("p", [entry.when, entry.role, entry.model, tokens].filter(Boolean).join(" · "), "move");
      if (entry.invalid) heading.append(" · ", make("strong", `invalid: ${entry.invalid}`));
      column.append(heading);
      if ("prompt" in entry) {
        const prompt = make("details", "");
        prompt.append(make("summary", "Prompt"), make("pre", entry.prompt));
        column.append(prompt);
      }
      column.append(make("pre", entry.text));
    }
    return column;
  });
  document.getElementById("transcripts").replaceChildren(...columns.filter((column) => column.hasChildNodes()));
}
