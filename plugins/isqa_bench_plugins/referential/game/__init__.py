"""The referential game itself: its rules, its referee and its records."""
