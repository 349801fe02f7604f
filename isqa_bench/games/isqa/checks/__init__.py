"""`isqa-bench check` for ISQA, whose batched calls can be tried one by one."""

from isqa_bench.interfaces.learning import UNTRAINED
from isqa_bench.runner.lineups import as_a_training_builds, as_if_trained, obstacle
from isqa_bench.runner.loading import keeping_modes
from isqa_bench.runner.picks import pick_one
from isqa_bench.runner.suites import open_suite
from isqa_bench.testing.playthrough import check_by_playing
from isqa_bench.testing.subject import Subject
from isqa_bench.testing.verdicts import Verdicts
from isqa_bench_registry.errors import InputError

from ..dataset import Questions
from .behaviour import check_behaviour
from .candidates import CANDIDATES, Setting
from .suites import check_suite

_GAMES = 4


def check(subject: Subject) -> Verdicts:
    choice, suite, kind = subject.choice, subject.suite, subject.choice.component.kind
    if kind == "game":
        return check_by_playing(subject)
    if kind == "dataset":
        return check_suite(choice, subject.source)
    receiver = subject.partner("receiver") if kind == "feedback" else None
    if receiver:
        nobody = pick_one("sender", {"lines": object()})
        if reason := obstacle(suite.component, (nobody, receiver, as_if_trained(choice))):
            raise InputError(f"{reason} Choose a receiver with --receiver.")
    data = Questions(open_suite(suite, subject.source), 4 * _GAMES, suite.name)
    if UNTRAINED in choice.component.requires:
        choice = as_a_training_builds(choice, getattr(data.suite, "offers", {}))
    samples = list({each.image_id: each for each in reversed(data.samples)}.values())[-_GAMES:]
    setting = Setting(data, samples, subject.flags.get("budget", 0.03), subject.device, receiver)
    with keeping_modes(filter(None, (choice, receiver))):
        return check_behaviour(CANDIDATES[kind](choice, setting))
