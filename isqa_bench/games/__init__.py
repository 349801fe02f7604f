"""The built-in games. Each is a plugin like any other, and the core imports neither.

The files at the top of a game's folder decide what happens in it. Its folders hold the rest:
`pages`, `board`, `checks`, `people` and `starters`.
"""
