"""`icons`: a drawer that composes scenes from line icons."""
