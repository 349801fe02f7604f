"""A sender and a picker after Mihai and Hare (2021), which learn a private code of lines."""
