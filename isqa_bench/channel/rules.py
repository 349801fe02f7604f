"""The rules of the channel, which the games that carry sketches share."""

import math
from collections.abc import Collection
from dataclasses import replace
from fractions import Fraction
from typing import Protocol, TypeVar

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, Skip
from isqa_bench_registry.seats import Flag

MAX_BITS = 10_000_000
MAX_STROKES = 1000  # in one message
LINE_BITS = 32  # The cheapest stroke is a line, of two points.

# What a receiver provides if it can read such messages, and what a sender of them requires.
READS_COLOUR, READS_TEXT = "reads-colour", "reads-text"
BIT_BUDGET = "bit-budget"  # A sender requires this if its messages have no cost in pixels.
# What to say of a sender whose requirement the rules do not meet.
LACKS = {
    BIT_BUDGET: "sends messages that have no cost in pixels: give --max-bits",
    "strokes": "needs strokes to be limited by number or by bits: give --max-bits",
}
NOTHING_SENT = "nothing-sent: % of episodes in which the sender sent nothing."
# The metadata of a rule that results and stored runs mention only where it is not at its default.
OPTIONAL = {"optional": True}


class ChannelRules(Protocol):
    """The part of a game's rules that the channel reads."""

    @property
    def budget(self) -> float | None:
        """The total over all rounds as a share of the pixels, or None under `max_bits`."""

    @property
    def max_bits(self) -> int | None:
        """The total over all rounds in bits, or None under `budget`."""

    @property
    def binary(self) -> bool:
        """Whether all ink arrives black."""

    @property
    def shift(self) -> int:
        """The most pixels by which a sketch arrives moved, on each axis."""

    @property
    def noise(self) -> float:
        """The strength of the noise on pixels and strokes, from 0 to 1."""


RulesT = TypeVar("RulesT", bound=ChannelRules)


def check_channel_rules(rules: ChannelRules) -> None:
    """Raise an InputError unless there is exactly one valid budget, and a valid noise."""
    if (rules.budget is None) == (rules.max_bits is None):
        raise InputError("give either --budget, a share of the pixels, or --max-bits.")
    bits, noise = rules.max_bits, rules.noise
    if bits is not None and (type(bits) is not int or not 1 <= bits <= MAX_BITS):
        raise InputError(f"max_bits must be a whole number from 1 to {MAX_BITS:,}, not {bits}.")
    if isinstance(noise, bool) or not isinstance(noise, int | float) or not 0 <= noise <= 1:
        raise InputError(f"rules.noise must be from 0 to 1, not {noise}.")


def bits_per_pixel(binary: bool) -> int:
    """Return roughly what one pixel of a sparse sketch costs: its position and its grey level."""
    return 8 if binary else 16


def level_of(rules: ChannelRules, share: Fraction, pixels: int | None) -> Fraction:
    """Return a sender's `level` once this share of the budget is scheduled.

    Under `max_bits` it is the share of the `pixels` that those bits would usually pay for.
    """
    if rules.max_bits is None:
        return Fraction(str(rules.budget)) * share  # as typed: 0.29 of 100 pixels is 29, not 28
    if pixels is None:
        raise TypeError("under max_bits, the level depends on the image's number of pixels")
    return min(Fraction(1), share * rules.max_bits / (bits_per_pixel(rules.binary) * pixels))


def ceiling_of(rules: ChannelRules, share: Fraction, pixels: int) -> int:
    """Return this share of the budget, in bits under `max_bits` and otherwise in pixels."""
    if rules.max_bits is None:
        return math.floor(level_of(rules, share, pixels) * pixels)
    return math.floor(share * rules.max_bits)


def strokes_per_round(max_bits: int, rounds: int) -> int:
    """Return how many of the cheapest strokes an equal share of the bits pays for."""
    return min(MAX_STROKES, math.ceil(max_bits / rounds / LINE_BITS))


def reads_of(provides: Collection[str]) -> frozenset[str]:
    """Return which of `reads-colour` and `reads-text` are among an agent's capabilities."""
    return frozenset({READS_COLOUR, READS_TEXT}.intersection(provides))


def max_bits_flag(*replaces: str) -> Flag:
    """Return the flag `--max-bits`, for a game in which it replaces these other flags."""
    return Flag(
        "max_bits",
        int,
        "the total over all rounds in bits, boxes included, in place of --budget",
        (0, MAX_BITS),
        replaces=replaces,
        provides=(BIT_BUDGET, "strokes"),
        metrics=("bits", "nothing-sent"),
    )


def rules_for_sender(rules: RulesT, sender: Component) -> RulesT:
    """Return the rules as they apply to a sender of images or text, or raise `Skip`."""
    if BIT_BUDGET not in sender.requires:
        return rules
    if rules.noise or rules.shift:
        raise Skip(
            f"sender {sender.name} requires {BIT_BUDGET}, which marks a sender of images or text, "
            "so rules.noise and shift do not apply."
        )
    return replace(rules, binary=False)  # type: ignore[type-var]
