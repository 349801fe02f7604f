"""The built-in games, which only `kit`, the commands and the public modules import.

Each game's folder has the same files for the same jobs:

    declaration.py  its seats, flags and defaults
    spec.py         its `GameSpec`, which is all that the core sees of it
    rules.py        its rules
    roles.py        its agents' interfaces, their views and their moves
    referee.py      the state machine that applies the rules, and calls no agent
    table.py        the loop that calls the agents
    episode.py      a finished episode, and its stored record
    dataset.py      its items, and a suite that has been opened
    viewer.py       an episode in pictures
    learning.py     its training losses

The group game uses ISQA's roles and referee, and is not trained, so it lacks those three files.

The subfolders hold its board, its checks, its tasks for people and its starter templates. A game's
suites, agents, metrics and recipes are in the plugin package of the same name.
"""
