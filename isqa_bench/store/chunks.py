"""Chunks: files of episode records from any game, as NumPy archives with no pickle in them."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isqa_bench_registry.errors import IsqaError, describe

from .files import write_atomically


class DamagedChunk(IsqaError):
    """A chunk cannot be read."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Record:
    """An episode as it is stored.

    `fields` is JSON. Across a game's records, `arrays` of the same name have shapes that differ
    only on the first axis.
    """

    id: str
    fields: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]

    @property
    def unit(self) -> str:
        """The episode's cluster: the field `unit`, or else its sample's `image_id`, or its id."""
        fields = self.fields
        return str(fields.get("unit") or fields.get("sample", {}).get("image_id") or self.id)

    def digest(self) -> str:
        """Return a short hash of the whole record."""
        digest = hashlib.sha256(json.dumps([self.id, self.fields], sort_keys=True).encode())
        for name in sorted(self.arrays):
            digest.update(self.arrays[name].tobytes())
        return digest.hexdigest()[:16]


def write_chunk(folder: Path, records: Sequence[Record]) -> Path:
    """Write records to a file that is named after their ids, and return its path."""
    name = hashlib.sha256(json.dumps([record.id for record in records]).encode()).hexdigest()[:16]
    path = folder / f"{name}.npz"
    write_atomically(path, pack(records))
    return path


def read_chunk(path: Path) -> list[Record]:
    """Read a chunk's records, or raise `DamagedChunk`."""
    return unpack(path.read_bytes(), path)


def pack(records: Sequence[Record]) -> bytes:
    """Return the content of a chunk. The records' arrays of each name are concatenated."""
    arrays = {
        name: np.concatenate([record.arrays[name] for record in records if name in record.arrays])
        for name in dict.fromkeys(name for record in records for name in record.arrays)
    }
    index = [
        {
            "id": record.id,
            "fields": record.fields,
            "rows": {name: len(array) for name, array in record.arrays.items()},
        }
        for record in records
    ]
    arrays["index"] = np.frombuffer(json.dumps(index).encode(), "u1")
    content = io.BytesIO()
    # This is what `np.savez_compressed` writes, but at the fastest level of compression.
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return content.getvalue()


def unpack(content: bytes, path: Path | str) -> list[Record]:
    """Return the records in a chunk's content. `path` is for the error message."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            arrays = {  # reading a member whole checks its CRC
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
            }
        records = []
        for entry in json.loads(arrays.pop("index").tobytes()):
            heads = {name: arrays[name][:rows] for name, rows in entry["rows"].items()}
            arrays |= {name: arrays[name][len(head) :] for name, head in heads.items()}
            records.append(Record(id=entry["id"], fields=entry["fields"], arrays=heads))
    except Exception as error:  # one wrong byte can raise any of a dozen kinds
        raise DamagedChunk(f"{path} is damaged ({describe(error)[:80]})") from error
    return records
