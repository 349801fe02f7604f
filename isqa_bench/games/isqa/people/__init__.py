"""ISQA's seats for people: receiving, and rating sketches."""
