"""The study tasks in which people play Pictionary, on a real clock."""
