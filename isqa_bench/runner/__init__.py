"""The runner, which turns a request into stored and scored runs.

A request flows one way through these steps. No step imports a later one.

1. Options. `options` reads the command line, a config file or a Python call into a `Spec`.
2. Plan. `plan` resolves the spec into combinations of a team and rules. It uses `choices` to find
   each component and its parameters, `teams` to fill the game's seats, `metrics` to choose the
   metrics and `suites` to open the data. `code_hashes` finds their code.
   Bad input ends here, before torch is imported.
3. Identify. `manifests` gives each combination a key, which is a hash of everything that decides
   its results.
4. Play. `play` loads the agents (`loading`, `devices`) and plays batches of episodes. With workers,
   `cluster` sends the batches to `worker`, which plays them in the same way.
5. Store. `reuse` decides which episodes are already stored, and has the others played and saved.
   `replays` handles agents that are not reusable, within the limits in `tolerance`.
6. Score. `scoring` measures the stored episodes.

`benchmark` takes a plan through steps 3 to 6, and is the place to start reading. Two commands take
a shorter path: `downloads` serves `fetch` after step 2, and `rescoring` serves `score` at step 6.
"""
