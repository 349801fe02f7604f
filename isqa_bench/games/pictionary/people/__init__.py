"""People in Pictionary's seats, on a real clock."""
