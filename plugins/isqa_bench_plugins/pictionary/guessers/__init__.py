"""Guessers, which name the word from the canvas."""
