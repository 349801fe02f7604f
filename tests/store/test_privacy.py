"""What may stand in a published file."""

from pathlib import Path

import pytest

from isqa_bench.store.privacy import public, public_id


@pytest.mark.parametrize(
    "value",
    [
        "https://host:8000/SECRET/v1",
        "https://user:SECRET@host",
        "https://host?key=SECRET",
        "Ask https://host/SECRET/v1 about {question}",
        "/home/SECRET/my photos/a.png",
        "/SECRET",
        "~/SECRET",
        "../SECRET",
        r"C:\Users\SECRET\a.png",
        r"\\server\SECRET",
        "file:///home/SECRET/a.png",
        "weights=/home/SECRET/a.pt, k=3",
        Path("SECRET/a.png"),
        {"a": [{"file": "SECRET/a.txt", "sha256": "0" * 64}], "/home/SECRET": 1},
    ],
)
def test_nothing_private_is_left_and_a_second_pass_changes_nothing(value):
    assert "SECRET" not in str(public(value)) and public(public(value)) == public(value)


@pytest.mark.parametrize(
    "value", ["facebook/dinov2-small", "yes/no", "a / b", "http://host:1", "Is it? {q}", 3, None]
)
def test_other_values_stay(value):
    assert public(value) == value


def test_different_values_stay_different_and_a_url_keeps_its_host():
    first, second = public(["http://host:1/a/v1", "http://host:1/b/v1"])
    assert first != second and first.startswith("http://host:1#")
    assert len({public_id(each) for each in ("a/1.png", "b/1.png")}) == 2
    assert "lab" not in public_id("lab/1.png") and public_id("test-7/1") == "test-7/1"
