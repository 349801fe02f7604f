"""What the games share: the sender's view, messages, their cost and their rendering."""
