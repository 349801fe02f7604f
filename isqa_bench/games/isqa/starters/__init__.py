"""What `new-plugin` writes for each of ISQA's kinds, and for a metric or a suite."""

from pathlib import Path

from isqa_bench.scaffold.starter import Starter

_HERE = Path(__file__).parent

STARTERS = {
    kind: Starter(_HERE / f"{kind}.txt", declaration, command)
    for kind, (declaration, command) in {
        "sender": ('params={"contrast": 2.0},', "run --sender $name,edges --feedback none"),
        "receiver": ('params={"threshold": 0.02},', "run --receiver $name --feedback none"),
        "feedback": (
            'params={"boxes": 2},\n            requires=("regions", "attention"),',
            "run --feedback $name,none,random",
        ),
        "detector": ('params={"grid": 4},', "train mcan --set detector=$name --name $name-mcan"),
        "metric": ('params={"cell": 16},', "run --metric $name"),
        "dataset": (
            'params={"most": 4},\n            defaults={\n'
            '                "sender": "edges",\n                "receiver": "blip",\n'
            '                "feedback": "none",\n                "budgets": (0.01,),\n'
            '                "limit": 20,\n'
            "            },",
            "run --suite $name",
        ),
    }.items()
}
