"""Interactive sketch question answering."""
