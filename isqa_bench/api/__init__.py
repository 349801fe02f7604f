"""What the commands and the Python interface share, and that interface."""
