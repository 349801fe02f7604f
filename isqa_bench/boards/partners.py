"""Decide whether a team's sender and the agent that reads its messages were trained together."""

import re
from collections.abc import Iterator

from ..interfaces.game import AnyGame
from ..store.manifest import Identity, Manifest, identity_at


def trained_together(game: AnyGame, manifest: Manifest) -> bool:
    """Return whether a run's sender is read by an agent that is not held out from its training.

    The sender has the game's first seat. Its readers have the second, which a group may share.
    """
    seats = [seat for seat in game.declaration.seats if seat.plays]
    if len(seats) < 2:
        return False
    sending, reading = seats[:2]
    places = list(manifest.get("about", {}))
    for sender_place in sending.places_among(places):
        for reader_place in reading.places_among(places):
            sender, reader = (identity_at(manifest, at) for at in (sender_place, reader_place))
            if (
                _from_one_training(sender, reader)
                or _names_partner(manifest, sender_place, reading.kind, reader["name"])
                or _names_partner(manifest, reader_place, sending.kind, sender["name"])
                or any(_same_agent(part, reader) for part in _parts(sender))
            ):
                return True
    return False


def _from_one_training(one: Identity, other: Identity) -> bool:
    """Members of a population count as one training, since each has played with the others."""
    return bool(one.get("family")) and all(
        one.get(key) == other.get(key) for key in ("family", "seed")
    )


def _names_partner(manifest: Manifest, place: str, kind: str, name: str) -> bool:
    """Return whether an agent's training data names a partner, in the words of `isqa-bench train`.

    These are "with the receiver NAME" and "as the messages of NAME, NAME".
    """
    text = manifest["about"][place]["trained_on"]
    lists = re.findall(rf"(?:the {re.escape(kind)}s?|messages of) ((?:[^\s,()]+(?:, )?)+)", text)
    return any(name in names.rstrip(", ").split(", ") for names in lists)


def _parts(agent: Identity) -> Iterator[Identity]:
    for part in agent["uses"].values():
        yield part
        yield from _parts(part)


def _same_agent(one: Identity, other: Identity) -> bool:
    return all(one.get(key) == other.get(key) for key in ("name", "class", "weights"))
