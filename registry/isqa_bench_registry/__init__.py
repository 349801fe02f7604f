"""The registry of components: their declarations, and how plugins that declare them are found.

Nothing here imports torch or an agent's code, so every command starts quickly. Plugins import these
names from `isqa_bench`. Read `component`, `registries` and `discovery` first.
"""

from . import discovery  # noqa: F401  (importing it lets the registries load installed plugins)
