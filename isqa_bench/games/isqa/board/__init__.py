"""What ISQA adds to its leaderboards: judges, the value of feedback, and ablations."""
