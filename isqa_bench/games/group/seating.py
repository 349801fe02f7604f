"""Who sits where in a group."""

from collections.abc import Mapping

from isqa_bench.interfaces.team import Member

from .rules import Rules


def named(kind: str, team: Mapping[str, Member]) -> list[Member]:
    return [each for each in team.values() if each.component.kind == kind]


def seated(rules: Rules, team: Mapping[str, Member]) -> list[tuple[Member, Member | None]]:
    """Each receiver, with its feedback if it may ask. Those that were named take turns."""
    receivers, feedbacks = named("receiver", team), named("feedback", team)
    pairs = []
    for number in range(rules.receivers):
        feedback = feedbacks[number % len(feedbacks)]
        asks = number < rules.asking and "one-round" not in feedback.component.provides
        pairs.append((receivers[number % len(receivers)], feedback if asks else None))
    return pairs
