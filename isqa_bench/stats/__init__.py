"""Intervals for scores."""
