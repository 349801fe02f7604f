"""Deciders, which say when the drawer and the guesser act."""
