"""The registry's helpers for pretrained models, weights and datasets, which `kit` exports."""

from isqa_bench_registry.errors import refuse_lfs_pointer
from isqa_bench_registry.hub_data import parquet_matches
from isqa_bench_registry.photos import photo_fingerprints
from isqa_bench_registry.presets import photos_seen_by
from isqa_bench_registry.pretrained import pretrained
from isqa_bench_registry.splits import NoSplit, is_split_name, split_of
from isqa_bench_registry.weights import load_weights
