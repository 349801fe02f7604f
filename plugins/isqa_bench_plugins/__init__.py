"""The built-in plugins. They load by entry point, and nothing here is public."""
