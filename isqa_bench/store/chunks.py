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
    pass


@dataclass(frozen=True, kw_only=True, eq=False)
class Record:
    """An episode as it is stored.

    `fields` is JSON. A game's records all have `arrays` of the same names, whose shapes differ only
    on the first axis.
    """

    id: str
    fields: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]

    @property
    def unit(self) -> str:
        """What the statistics cluster it by: the field `unit`, or else its sample's `image_id`."""
        fields = self.fields
        return str(fields.get("unit") or fields.get("sample", {}).get("image_id") or self.id)

    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps([self.id, self.fields], sort_keys=True).encode())
        for name in sorted(self.arrays):
            digest.update(self.arrays[name].tobytes())
        return digest.hexdigest()[:16]


def write_chunk(folder: Path, records: Sequence[Record]) -> Path:
    name = hashlib.sha256(json.dumps([each.id for each in records]).encode()).hexdigest()[:16]
    write_atomically(path := folder / f"{name}.npz", pack(records))
    return path


def read_chunk(path: Path) -> list[Record]:
    return unpack(path.read_bytes(), path)


def pack(records: Sequence[Record]) -> bytes:
    index = [
        {"id": each.id, "fields": each.fields, "rows": {k: len(v) for k, v in each.arrays.items()}}
        for each in records
    ]
    arrays: dict[str, Any] = {
        name: np.concatenate([each.arrays[name] for each in records]) for name in records[0].arrays
    }
    content = io.BytesIO()
    arrays["index"] = np.frombuffer(json.dumps(index).encode(), "u1")
    # As `np.savez_compressed` writes it, but at the fastest level.
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for key, array in arrays.items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return content.getvalue()


def unpack(content: bytes, path: Path | str) -> list[Record]:
    try:
        # Reading a member whole checks its CRC.
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {name: io.BytesIO(archive.read(name)) for name in archive.namelist()}
        arrays = {name.removesuffix(".npy"): np.load(each) for name, each in members.items()}
        records = []
        for entry in json.loads(arrays.pop("index").tobytes()):
            own = {name: arrays[name][:rows] for name, rows in entry["rows"].items()}
            arrays = {name: array[len(own[name]) :] for name, array in arrays.items()}
            records.append(Record(id=entry["id"], fields=entry["fields"], arrays=own))
    except Exception as error:  # one wrong byte surfaces as any of a dozen kinds
        raise DamagedChunk(f"{path} is damaged ({describe(error)[:80]})") from error
    return records
