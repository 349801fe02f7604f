"""The drawer `doodler`: a generative model of strokes, and its training."""
