"""The suite `referential`: generated pictures, or a folder of photos."""
