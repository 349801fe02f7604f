"""Senders of strokes, and pickers."""
