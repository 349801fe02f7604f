"""Intervals for scores, and tests of their differences."""
