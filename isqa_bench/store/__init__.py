"""Runs on disk.

A run's folder holds `run.json` (`manifest`), `episodes/*.npz` (`chunks`), `scores/*.json` and
`result.json`. `run` writes such a folder, and `finished` reads one that has been scored.
"""
