"""The commands that only ISQA has: export and transfer."""
