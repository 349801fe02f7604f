"""ISQA's games as pictures, and in the viewer."""
