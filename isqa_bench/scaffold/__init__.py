"""`new-plugin`: packages that work as they are written."""
