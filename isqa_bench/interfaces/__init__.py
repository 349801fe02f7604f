"""What the core asks of any game, suite, metric and player. Read `game` first."""
