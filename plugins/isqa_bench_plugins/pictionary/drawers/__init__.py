"""Drawers, which draw the word."""
