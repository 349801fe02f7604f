"""Code that the built-in plugins share among themselves."""
