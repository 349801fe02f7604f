"""Shims that make OpenMMLab's libraries work after a plain pip install."""
