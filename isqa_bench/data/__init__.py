"""Helpers for datasets: reading users' images, tables and words, and grouping samples."""
