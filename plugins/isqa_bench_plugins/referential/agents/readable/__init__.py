"""A sender and a picker that are trained together, and whose sketches stay readable."""
