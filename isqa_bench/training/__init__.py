"""`isqa-bench train`: recipes, run by mmengine's Runner.

A training goes one way:

1. `job.py` holds the request, and runs the other steps in order. Start reading there.
2. `config.py` merges the recipe's defaults, the user's config file and `--set`.
3. `recipe.py` defines the `Recipe` that is built from that config. `team.py` is the recipe for any
   game, and `agents.py` and `loader.py` give recipes their agents and their data.
4. `engine.py` runs the steps, in one process or in several (`processes.py`).
5. `export.py` writes the weights, the preset and the model card, and `next_steps.py` prints the
   command that uses them.

`checkpoints.py` decides whether a training may resume, from the inputs that `provenance.py` hashes.
"""
