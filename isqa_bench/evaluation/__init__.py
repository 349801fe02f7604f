"""Scores and losses for answers and detections, and what shared metrics read of an episode."""
