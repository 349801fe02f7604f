"""Pictionary's games as pictures, and in the viewer."""
