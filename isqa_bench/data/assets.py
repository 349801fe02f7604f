"""The registry's helpers for pretrained models, weights and datasets, which `kit` exports."""

from isqa_bench_registry.data import NoSplit, is_split_name, parquet_matches, split_of
from isqa_bench_registry.errors import refuse_lfs_pointer
from isqa_bench_registry.presets import photo_fingerprints, photos_seen_by
from isqa_bench_registry.pretrained import pretrained
from isqa_bench_registry.weights import load_weights, read_weights, unfreeze
