"""People in the game: studies, the server that hosts them, and their results."""
