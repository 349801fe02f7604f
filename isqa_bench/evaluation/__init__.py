"""Scoring answers and detections, in evaluation and in training."""
