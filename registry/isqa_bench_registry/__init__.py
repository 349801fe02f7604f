"""What exists: declarations, discovery and the registries. Plugins import these from `isqa_bench`."""
