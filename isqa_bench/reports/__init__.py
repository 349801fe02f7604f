"""Tables and pictures. Nothing here imports torch or a player."""
