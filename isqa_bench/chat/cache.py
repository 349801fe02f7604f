"""The reply cache, which keeps each reply in a file of its own as soon as it arrives."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from ..store.files import write_json, writing
from .messages import Completion


@dataclass(frozen=True)
class ReplyCache:
    """The replies under a folder, by the hashes of their requests. Processes may share it.

    Attributes:
        command: The id of the command that is using it.
        fresh: Whether only the replies that this command has stored may be read.
    """

    folder: Path
    command: str
    fresh: bool

    def get(self, key: str) -> Completion | None:
        """Return the reply to a request, or None if there is none or its file is damaged."""
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            stored = json.loads(self._path(key).read_bytes())
            if stored["command"] == self.command or not self.fresh:
                return Completion(**stored["reply"])
        return None

    def put(self, key: str, reply: Completion) -> None:
        write_json(self._path(key), {"command": self.command, "reply": asdict(reply)}, None)

    @contextmanager
    def claiming(self, keys: Iterable[str]) -> Iterator[None]:
        """Lock these requests, so that any other thread or worker waits for our replies."""
        with ExitStack() as locks:
            for path in map(self._path, sorted(keys)):
                with writing(path):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    locks.enter_context(FileLock(path.with_suffix(".lock")))
            yield

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"
