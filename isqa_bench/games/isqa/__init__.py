"""Interactive sketch question answering (ISQA), whose public names are in `isqa_bench` itself."""
