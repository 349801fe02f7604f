"""What the core asks of any game, suite, metric and agent. Read `game` first."""
