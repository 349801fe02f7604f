"""Pictionary's boards: its entries, and what its pages say of them."""
