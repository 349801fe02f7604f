"""Pictionary's metrics."""
