"""What exists: declarations, discovery and the registries. Import these from `isqa_bench`."""
