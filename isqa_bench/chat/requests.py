"""Getting replies from a back end: each at most once, within the limits, and from one model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from threading import Lock

from isqa_bench_registry.errors import Halted, InputError, IsqaError

from ..interfaces.concurrency import raise_if_cancelled
from .messages import ChatMessage, Completion
from .prices import cost_of, needs_prices
from .session import Session

_MOST_TRUNCATED = 20  # if a model's first replies are all truncated, no later one will do better


@dataclass(frozen=True)
class ChatRequest:
    """A conversation to complete. `key` is the hash of all that decides its reply.

    A sampled request that belongs to no episode has no `seed`, and is not `cacheable`.
    """

    key: str
    conversation: Sequence[ChatMessage]
    seed: int | None
    cacheable: bool


@dataclass(frozen=True)
class Backend:
    """A source of replies.

    Attributes:
        complete: Returns a reply to each of some requests.
        slots: Held during each call to `complete`, to limit how many are in flight.
        price: The US dollars for a million tokens in and out, if they are known.
        owner: The name under which errors refer to its settings.
        token_limit: The setting that limits a reply's length.
    """

    complete: Callable[[Sequence[ChatRequest]], list[Completion]]
    slots: AbstractContextManager[object]
    price: list[float] | None
    owner: str
    token_limit: str


class Requester:
    """Sends requests to one back end, from any number of threads.

    Attributes:
        facts: The name of the model that the replies come from, once one has said.
    """

    def __init__(self, backend: Backend) -> None:
        self._backend, self._lock, self._first_request = backend, Lock(), Lock()
        self.facts: dict[str, str] = {}
        self._begin(None)

    def _begin(self, session: Session | None) -> None:
        """Forget an earlier command, which a worker's agents outlive."""
        self._session, self._has_replied = session, False
        self._refusal: IsqaError | None = None
        self._truncated: int | None = 0  # None once any reply was not truncated
        self.facts.clear()

    def replies(
        self, requests: Sequence[ChatRequest], session: Session | None
    ) -> dict[str, Completion]:
        """Return the replies to distinct requests by their keys, from the cache if possible."""
        with self._lock:
            if session != self._session:
                self._begin(session)
        keys = [request.key for request in requests if request.cacheable]
        with session.cache.claiming(keys) if session else nullcontext():
            replies = self._cached(keys, session) if session else {}
            while missing := [request for request in requests if request.key not in replies]:
                replies |= self._send_first_alone(missing, session)
        return replies

    def _cached(self, keys: Sequence[str], session: Session) -> dict[str, Completion]:
        replies = {key: reply for key in keys if (reply := session.cache.get(key))}
        if replies:
            with session.ledger.updating() as usage:
                usage.hits += len(replies)
        self._count_truncated(replies.values())
        return self._checked(replies)

    def _send_first_alone(
        self, requests: Sequence[ChatRequest], session: Session | None
    ) -> dict[str, Completion]:
        """Until one request has succeeded, send no other, so that a wrong key costs just one."""
        with self._first_request:
            if self._refusal:
                raise type(self._refusal)(*self._refusal.args)
            if not self._has_replied:
                try:
                    return self._send(requests, session)
                except IsqaError as error:
                    self._refusal = error if session else None
                    raise
        return self._send(requests, session)

    def _send(
        self, requests: Sequence[ChatRequest], session: Session | None
    ) -> dict[str, Completion]:
        """Send as many of the requests as the limits allow, and cache their replies."""
        replies: dict[str, Completion] = {}
        with ExitStack() as afterwards:
            with self._backend.slots:  # only while it is in flight, and not while it is stored
                raise_if_cancelled()
                self._refuse_if_always_truncated()
                if session:
                    requests = requests[: self._admit(len(requests), session)]
                    afterwards.callback(self._store, requests, replies, session)
                keys = (request.key for request in requests)
                replies.update(zip(keys, self._backend.complete(requests), strict=True))
                self._count_truncated(replies.values())
        self._has_replied = True
        return self._checked(replies)

    def _store(
        self, sent: Sequence[ChatRequest], replies: Mapping[str, Completion], session: Session
    ) -> None:
        """Cache and count the replies to some requests. There are none if those failed."""
        for request in sent:
            if request.cacheable and request.key in replies:
                session.cache.put(request.key, replies[request.key])
        tokens = [reply.tokens for reply in replies.values()]
        costs = [cost_of(count, self._backend.price) for count in tokens]
        usd = None if None in costs else sum(filter(None, costs))
        session.ledger.settle(len(sent), sum(map(sum, filter(None, tokens))), usd)

    def _admit(self, count: int, session: Session) -> int:
        price = self._backend.price
        if price is None and session.ledger.max_usd is not None:
            raise InputError(needs_prices(self._backend.owner))
        return session.ledger.admit(count, is_paid=any(price or ()))

    def _checked(self, replies: Mapping[str, Completion]) -> dict[str, Completion]:
        with self._lock:
            for reply in replies.values():
                if reply.model and self.facts.setdefault("model", reply.model) != reply.model:
                    raise IsqaError(
                        f"the replies came from the model {self.facts['model']}, and then from "
                        f"{reply.model}. A run cannot mix two: set {self._backend.owner}.model to "
                        "one fixed version, or give --fresh if the cache holds an older one's."
                    )
        self._refuse_if_always_truncated()
        return dict(replies)

    def _count_truncated(self, replies: Iterable[Completion]) -> None:
        with self._lock:
            for reply in replies:
                if self._truncated is not None and self._truncated < _MOST_TRUNCATED:
                    self._truncated = self._truncated + 1 if reply.ending == "truncated" else None

    def _refuse_if_always_truncated(self) -> None:
        if self._truncated == _MOST_TRUNCATED:
            raise Halted(
                f"the model's first {_MOST_TRUNCATED} replies all ran out of tokens: raise "
                f"{self._backend.token_limit}."
            )
