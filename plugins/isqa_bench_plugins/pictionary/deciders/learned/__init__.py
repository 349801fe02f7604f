"""The decider `learned`, and its training by self-play."""
