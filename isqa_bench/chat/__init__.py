"""The client for language models: its back ends, reply cache, spending limits and parsers."""
