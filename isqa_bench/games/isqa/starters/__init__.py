"""The examples that `new-plugin` writes for ISQA's agents, metrics and suites."""

from pathlib import Path

from isqa_bench.scaffold.starter import Starter

_HERE = Path(__file__).parent
_FEEDBACK_DECLARATION = """params={"boxes": 2},
            requires=("regions", "attention"),"""
_DATASET_DECLARATION = """params={"max_circles": 4},
            defaults={
                "sender": "edges",
                "receiver": "blip",
                "feedback": "none",
                "budgets": (0.01,),
                "limit": 20,
            },"""

STARTERS = {
    kind: Starter(_HERE / f"{kind}.txt", declaration, command)
    for kind, declaration, command in [
        ("sender", 'params={"contrast": 2.0},', "run --sender $name,edges --feedback none"),
        ("receiver", 'params={"threshold": 0.02},', "run --receiver $name --feedback none"),
        ("feedback", _FEEDBACK_DECLARATION, "run --feedback $name,none,random"),
        ("detector", 'params={"grid": 4},', "train mcan --set detector=$name --name $name-mcan"),
        ("metric", 'params={"cell": 16},', "run --metric $name"),
        ("dataset", _DATASET_DECLARATION, "run --suite $name"),
    ]
}
