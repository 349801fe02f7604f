"""The reply cache and the ledger that all language models of one command share."""

import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from isqa_bench_registry.errors import InputError

from .ledger import Ledger, Usage

if TYPE_CHECKING:
    from .cache import ReplyCache

log = logging.getLogger(__name__)

FOLDER = ".replies"  # under --out


@dataclass(frozen=True)
class Session:
    """One command's use of language models. It is sent to workers with each batch."""

    command: str
    fresh: bool
    ledger: Ledger

    @property
    def cache(self) -> "ReplyCache":
        from .cache import ReplyCache  # it imports torch

        return ReplyCache(self.ledger.path.parent, self.command, self.fresh)


_session: ContextVar[Session | None] = ContextVar("session", default=None)


def current_session() -> Session | None:
    return _session.get()


@contextmanager
def chat_session(
    out: Path, fresh: bool = False, max_requests: int | None = None, max_usd: float | None = None
) -> Iterator[None]:
    """Cache under `out` the replies that this block gets, and limit and report its requests."""
    command = uuid.uuid4().hex
    ledger = Ledger(out.absolute() / FOLDER / f"{command}.usage", max_requests, max_usd)
    if ledger.has_limits:
        ledger.settle(0)  # makes the file, which workers look for
    try:
        with joining(Session(command, fresh, ledger)):
            yield
    finally:
        with suppress(OSError):  # there is no file unless a model was asked
            usage = ledger.read()
            ledger.path.unlink()
            if usage.requests or usage.hits:
                log.info("%s", _summary(usage))


@contextmanager
def joining(session: Session | None) -> Iterator[None]:
    """Use a session that another process may have begun."""
    if session and session.ledger.has_limits and not session.ledger.path.exists():
        raise InputError(
            "--max-requests and --max-usd need an --out that every worker sees at the same path."
        )
    token = _session.set(session)
    try:
        yield
    finally:
        _session.reset(token)
        if session:
            session.ledger.flush()


def _summary(usage: Usage) -> str:
    cost = f", costing ${usage.usd:,.4f}" if usage.usd else ""
    if usage.usd and usage.unpriced:
        cost += f" without the {usage.unpriced:,} that have no price"
    tokens = f" for {usage.tokens:,} tokens" if usage.tokens else ""
    return f"Made {usage.requests:,} request(s){tokens}{cost}, and had {usage.hits:,} cache hit(s)."
