"""Interactive sketch question answering. Its public names are those of `isqa_bench`."""
