"""After the timings, each ratio is printed beside its goal. A miss fails nothing."""

import pytest

# What is compared, the benchmarks above and below the line, and the goal.
GOALS = [
    ("a run with no judge / its passes alone", "a_run[cost]", "its_passes_alone[cost]", "<=", 1.2),
    (
        "a run judged by CLIP / its passes alone",
        "a_run[clip-distance]",
        "its_passes_alone[clip-distance]",
        "<=",
        1.2,
    ),
    ("the plain loop / the sweep", "sweep[the plain loop]", "sweep[the sweep]", ">=", 6),
    ("the sweep again / the first time", "sweep[the sweep again]", "sweep[the sweep]", "<=", 0.2),
    ("memory at 64 budgets / at 4", "budgets[64]", "budgets[4]", "<=", 1.05),
    (
        "regions by mmdet / batched",
        "regions[mmdet's, an image at a time]",
        "regions[batched]",
        ">=",
        1.5,
    ),
    (
        "the dense formula / draw_strokes",
        "strokes[the dense formula]",
        "strokes[draw_strokes]",
        ">=",
        3,
    ),
    ("a question by mcan-dino / by blip", "reading[mcan-dino]", "reading[blip]", "<=", 0.25),
    ("a board of 2,000 entries / of 500", "board[2000]", "board[500]", "<=", 6),
    ("run / the vector environment", "episodes[by_run]", "episodes[by_environment]", ">=", 0.8),
    ("one worker / two", "workers[1]", "workers[2]", ">=", 1.7),
    (
        "list / import torch",
        "start_up[-m isqa_bench list]",
        "start_up[-c import torch]",
        "<=",
        0.25,
    ),
    *(
        (
            f"fitted-curves / edges, {way}, {limit}",
            f"bits[fitted-curves-{way}-{limit}]",
            f"bits[edges-{way}-{limit}]",
            "<=",
            3,
        )
        for way in ("command", "python")
        for limit in (100, 1000)
    ),
    *(
        (f"requests a second / their limit, {game}", f"requests[{game}]", "one", ">=", goal)
        for game, goal in {"isqa": 0.9, "referential": 0.7, "pictionary": 0.7}.items()
    ),
    *(
        (f"95% of a crowd's moves, in s, {task}", f"crowd[{task}]", "one", "<=", 0.5)
        for task in ("rate", "pick")
    ),
]
FIGURES = {"one": 1}  # for a benchmark whose figure is compared as it is


@pytest.fixture(autouse=True)
def figure(benchmark, request):
    """Its best time, which a busy machine spoils least, unless it gives another figure."""
    yield
    if benchmark.stats:
        name = request.node.name.removeprefix("test_")
        FIGURES[name] = benchmark.extra_info.get("figure", benchmark.stats["min"])


def pytest_terminal_summary(terminalreporter):
    measured = [each for each in GOALS if {*each[1:3]} <= FIGURES.keys()]
    if measured:
        terminalreporter.section("ratios and their goals")
    for what, above, below, sign, goal in measured:
        ratio = FIGURES[above] / FIGURES[below]
        met = ratio <= goal if sign == "<=" else ratio >= goal
        verdict = "met" if met else "MISSED"
        terminalreporter.line(f"{what:42}{ratio:6.2f}   goal {sign} {goal:<5} {verdict}")
