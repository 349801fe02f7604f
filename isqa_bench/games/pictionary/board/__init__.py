"""What Pictionary adds to its leaderboards: scores by kind of word, and what each part is worth."""
