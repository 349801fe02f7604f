"""The rules, roles and referees of the built-in games. The rest of the core imports none of them.

The files at the top of a game's folder decide what happens in it, and its subfolders hold its
pages, checks, tasks for people and starter templates. A game's datasets, agents, metrics and
recipes are in the plugin package of the same name.
"""
