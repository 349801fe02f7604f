"""Pictionary's word lists, and Quick, Draw! files."""
