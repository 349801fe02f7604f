"""The cache of a frozen function's output for each image."""

import torch

from isqa_bench_plugins.common.cache import TensorCache, cached_on_disk

MEGABYTE = 250_000  # numbers in float32


def counting_cache(megabytes, width=MEGABYTE):
    computed = []

    def compute(batch):
        computed.extend(batch[:, 0].tolist())
        return batch.expand(-1, width)

    cache = TensorCache(compute, megabytes)
    return computed, lambda *items: cache(torch.tensor(items).float()[:, None])[:, 0].tolist()


def test_an_item_is_computed_once_until_it_is_the_least_recently_used():
    computed, lookup = counting_cache(megabytes=2)
    assert lookup(1, 2, 1) == [1, 2, 1]
    assert lookup(3, 1) == [3, 1] and computed == [1, 2, 3]
    assert lookup(2, 3) == [2, 3] and computed == [1, 2, 3, 2]


def test_a_batch_or_an_item_larger_than_the_cache_is_still_returned():
    assert counting_cache(megabytes=1)[1](1, 2, 3) == [1, 2, 3]
    assert counting_cache(megabytes=1, width=2 * MEGABYTE)[1](1, 2) == [1, 2]


def test_gradients_pass_through():
    batch = torch.ones(2, 1, requires_grad=True)
    TensorCache(lambda batch: 3 * batch)(batch).sum().backward()
    assert batch.grad.tolist() == [[3], [3]]


def test_an_array_on_disk_is_computed_again_only_for_a_new_key_or_a_damaged_file(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    numbers = iter(range(9))

    def get(key):
        return cached_on_disk(key, lambda: torch.full([99], next(numbers)).numpy())[0]

    assert [get("a"), get("a"), get("b")] == [0, 0, 1]
    for file in tmp_path.rglob("*.npy"):
        file.write_bytes(file.read_bytes()[:-8])
    assert [get("a"), get("a")] == [2, 2]
