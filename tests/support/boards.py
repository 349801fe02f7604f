"""Boards written by hand, whose right tables can be worked out."""

import csv
import json
from pathlib import Path

import numpy as np

from isqa_bench.boards.schema import digest_of

COUNT, JUDGED = 200, 10
BUDGETS = (0.01, 0.1, 1.0)
GAME = {"game": "isqa", "package": "isqa-bench"}
HOSTILE = (
    '=1+1 <img src=x onerror="window.hit=1"> [a](http://x.invalid) *b* | c_d & \\input{e} 50% é'
)


def agent(name, *marks, **more):
    return {"name": name, "version": "1", "weights": None, "settings": {}, "marks": marks, **more}


class Board:
    """200 questions about 100 images. An entry of accuracy a gets the first a% of them right."""

    def __init__(self, path=Path("leaderboards/toy"), **fields):
        self.path, self.count = path, 0
        (path / "entries").mkdir(parents=True)
        questions = {
            "ids": [*map(str, range(COUNT))],
            "images": [str(n // 2) for n in range(COUNT)],
        }
        self.data = {"suite": "toy", "version": "1", "split": "test", "seed": 0, "digest": "d"}
        self.data["questions"] = digest_of(questions)
        board = {"format": 2, "title": "Toy", **GAME, "data": self.data, "needs_files": False}
        board.update({"rules_version": 1, "grid": BUDGETS, "rules": {}, "judged": JUDGED, **fields})
        (path / "questions.json").write_text(json.dumps(questions))
        (path / "board.json").write_text(json.dumps(board))

    def add(
        self,
        sender,
        feedback,
        accuracies,
        distance=None,
        rules=(),
        budgets=BUDGETS,
        receiver="reader",
        judge_model="m",
        **more,
    ):
        """Write an entry for each accuracy, and return the last file."""
        team = {"sender": sender, "receiver": receiver, "feedback": feedback}
        team = {role: agent(name) if isinstance(name, str) else name for role, name in team.items()}
        rounds = 1 if team["feedback"]["name"] == "none" else 2
        judged = {"model": judge_model, "values": [distance] * JUDGED}
        for budget, accuracy in zip(budgets, accuracies, strict=False):
            scores = {"accuracy": {"values": (100 * (np.arange(COUNT) < 2 * accuracy)).tolist()}}
            entry = {
                "format": 2,
                **GAME,
                "data": self.data,
                "team": team,
                "oracle": False,
                "traits": {},
                "rules": {"version": 1, "budget": budget, "rounds": rounds, **dict(rules)},
                "axis": "budget",
                "play_seed": 0,
                "provenance": {},
                "summaries": {"pixels": {"value": 1000 * budget}, "bits": {"value": 8000 * budget}},
                "scores": {**scores, "eye-distance": judged} if distance else scores,
                "outcomes": ["yes"] * COUNT,
                **more,
            }
            self.count += 1
            file = self.path / "entries" / f"{self.count}.json"
            file.write_text(json.dumps(entry))
        return file

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def sheet(self, name, *keys):
        rows = list(csv.DictReader(self.read(name).splitlines()))
        return {tuple(row[key] for key in keys): row for row in rows}


def edit(file, **fields):
    file.write_text(json.dumps({**json.loads(file.read_bytes()), **fields}))


def edit_metrics(file, **metrics):
    """Set a summary's value, or a metric's list of values. None removes the metric."""
    entry = json.loads(file.read_bytes())
    for name, new in metrics.items():
        if new is None:
            del entry["scores"][name]
        elif isinstance(new, list):
            entry["scores"].setdefault(name, {"model": "m"})["values"] = new
        else:
            entry["summaries"][name]["value"] = new
    edit(file, **entry)


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
