"""Leaderboards: entries made from runs, and the tables made from entries."""
