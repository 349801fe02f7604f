"""The rules, the referee and the clock: all that decides what happens in a game."""
