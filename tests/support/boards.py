"""Boards written by hand, whose right tables can be worked out."""

import csv
import json
from pathlib import Path

import numpy as np

from isqa_bench.boards.schema import digest_of

COUNT, JUDGED = 200, 10
BUDGETS = (0.01, 0.1, 1.0)
HOSTILE = (
    '=1+1 <img src=x onerror="window.hit=1"> [a](http://x.invalid) *b* | c_d & \\input{e} 50% é'
)


def player(name, *marks, **more):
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
        board = {"format": 1, "title": "Toy", "data": self.data, "needs_files": False}
        board.update({"rules_version": 1, "budgets": BUDGETS, "judged": JUDGED, **fields})
        (path / "questions.json").write_text(json.dumps(questions))
        (path / "board.json").write_text(json.dumps(board))

    def add(self, sender, feedback, accuracies, distance=None, rules=(), budgets=BUDGETS, **more):
        """An entry for each accuracy. Return the last file."""
        sender, feedback = (player(p) if isinstance(p, str) else p for p in (sender, feedback))
        rounds = 1 if feedback["name"] == "none" else 2
        judged = {"model": "m", "distances": [distance] * JUDGED}
        for budget, accuracy in zip(budgets, accuracies, strict=False):
            entry = {
                "format": 1,
                "data": self.data,
                "sender": sender,
                "receiver": player("reader"),
                "feedback": feedback,
                "oracle": False,
                "rules": {"version": 1, "budget": budget, "rounds": rounds, **dict(rules)},
                "play_seed": 0,
                "provenance": {},
                "pixels": 1000 * budget,
                "bits": 8000 * budget,
                "judges": {"eye-distance": judged} if distance else {},
                "accuracy": (100 * (np.arange(COUNT) < 2 * accuracy)).tolist(),
                "answers": ["yes"] * COUNT,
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


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
