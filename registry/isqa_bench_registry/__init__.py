"""What exists: declarations, discovery and the registries. Import these from `isqa_bench`."""

from . import discovery as discovery  # which gives the registries their way to the plugins
