"""The manifest, `run.json`: what a run is, and which commands played it.

The types here describe the stored JSON, so a manifest is a plain dictionary when the program runs.
Besides the keys of `Manifest`, it holds one `Identity` for each place in the team, such as "sender"
or "receiver2". Those keys depend on the game, so `identity_at` reads them.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NotRequired, TypedDict, cast

FORMAT = 1

# For each place in the team, what its agent reported during play. See `ReportsFacts`.
Facts = Mapping[str, Mapping[str, str]]


class Identity(TypedDict, total=False):
    """Everything about an agent, a suite or a metric that can change its results.

    It also has the key "class", the name of the class without its module. In `params`, a path is
    stored as {"file" or "folder": path, "sha256": digest}.
    """

    name: str
    version: str
    params: dict[str, Any]
    weights: str | None  # the SHA-256 of its weight file
    source: str  # the digest of its code
    uses: dict[str, "Identity"]  # the components that its parameters name
    # The remaining keys are present only where they apply.
    family: str  # shared by weights whose trainings differ only in `seed`
    seed: int | None
    member: int  # its number in a population
    commits: dict[str, str]  # of the hub models that its parameters name
    copies_of: list[str]  # the hub models for which it was given a local copy
    configs: list[str]  # the digests of the model configs that it reads
    imports: str  # the digest of the code that it imports from outside its package
    live: bool  # whether it was passed from Python as a class or an object
    # These are only for a metric that is not reusable.
    measured_at: str
    changed_at: str
    tensors: str | None


class About(TypedDict):
    """What a leaderboard's page says about an agent. None of it is part of a run's key."""

    summary: str
    authors: str
    paper: str
    code: str
    parameters: int  # in its own weight files, not counting pretrained models
    trained_on: str
    pretrained: list[str]


class PlayedData(TypedDict):
    """The suite's digest and split, and the seed that ordered its items."""

    digest: str
    split: str | None
    seed: int


class Invocation(TypedDict):
    """One command that played episodes into a run. None of it is part of the run's key."""

    command: str
    time: NotRequired[str]  # ISO 8601, in UTC
    data: str | None  # the value of --data
    limit: int
    batch_size: int
    device: str
    threads: int
    workers: NotRequired[int]
    versions: dict[str, str]  # of Python and the main libraries


class Manifest(TypedDict, total=False):
    """The content of `run.json`. It is empty for a run that has not begun."""

    format: int
    key: str  # the hash of the agents' identities and of the next six values
    game: str
    rules: dict[str, Any]  # the fields of the game's rules, and their "version"
    referee: str  # the digest of the game's code
    suite: Identity
    data: PlayedData
    play_seed: int
    invocations: list[Invocation]
    # The remaining keys are present only where they apply.
    about: dict[str, About]  # by place
    package: str | None  # the distribution that provides a game that is not built in
    packages: dict[str, str]  # likewise for the "suite" and for each place's agent
    tensors: dict[str, str]  # by place, a digest of the tensors of each non-reusable agent
    facts: dict[str, dict[str, str]]
    prices: dict[str, list[float] | None]  # by language model, for a million tokens in and out
    inputs: dict[str, dict[str, str]]  # only in older runs: by place, digests of the files read
    replaces: list[str]  # the folder names of the runs that this one supersedes
    reused: str  # when a command last reused the run without playing


def identity_at(manifest: Manifest, place: str) -> Identity:
    """Return the identity of the agent at a place in the team, such as "sender"."""
    return cast(Mapping[str, Identity], manifest)[place]


def recorded_path(value: object) -> str | None:
    """Return the path that a recorded parameter names, or None if it is not a path."""
    if isinstance(value, Mapping) and "sha256" in value:
        return value.get("file", value.get("folder"))
    return None


def original_params(identity: Identity) -> dict[str, object]:
    """Return a component's parameters as they were given, without the digests of their files."""
    return {key: recorded_path(value) or value for key, value in identity["params"].items()}


def changed_agent(
    manifest: Manifest, tensors: Mapping[str, str], facts: Facts
) -> tuple[str, str] | None:
    """Return a place whose agent has other tensors or facts than a manifest records, and how."""
    for place, digest in tensors.items():
        if manifest.get("tensors", {}).get(place, digest) != digest:
            return place, "its tensors have changed"
    for place, reported in facts.items():
        for key, value in reported.items():
            if (earlier := manifest.get("facts", {}).get(place, {}).get(key, value)) != value:
                return place, f"its {key} was {earlier}, and is {value}"
    return None


def with_agent_state(manifest: Manifest, tensors: Mapping[str, str], facts: Facts) -> Manifest:
    """Return a copy of a manifest that also records these tensor digests and facts."""
    updated = manifest.copy()
    if tensors:
        updated["tensors"] = {**manifest.get("tensors", {}), **tensors}
    for place, reported in facts.items():
        if reported:
            known = updated.get("facts", {})
            updated["facts"] = {**known, place: {**known.get(place, {}), **reported}}
    return updated


# The key under which a judge's score lists the agents that share its model.
SHARED_MODEL_KEY = "shares_model_with"


def agents_sharing_model(judge: Identity, manifest: Manifest) -> list[str]:
    """Return the place and name of each agent that uses the same pretrained model as a judge."""
    models = set(_pretrained_models(judge))
    return [
        f"{place} {agent['name']}"
        for place, agent in manifest.items()
        if place != "suite"
        and isinstance(agent, Mapping)
        and models.intersection(_pretrained_models(agent))
    ]


def sharing_notices(result: Mapping[str, object]) -> Iterator[str]:
    """Yield a warning for each judge in a row of results that shares a model with an agent."""
    for name, score in _section(result, "metrics").items():
        if isinstance(score, Mapping) and score.get(SHARED_MODEL_KEY):
            agents = " and the ".join(score[SHARED_MODEL_KEY])
            yield (
                f"{name} shares its pretrained model with the {agents}, so it is no independent "
                "judge of that team's sketches."
            )


def _pretrained_models(identity: Mapping[str, object]) -> Iterator[object]:
    """Yield the hub models that a component and its parts load, and their local files' digests.

    A local copy also stands for the model that its parameter names by default.
    """
    params, copied = _section(identity, "params"), identity.get("copies_of")
    names = [params[key] for key in _section(identity, "commits")]
    if isinstance(copied, list):
        names += copied
    yield from (str(name).partition("@")[0] for name in names)
    yield from _local_digests(params)
    for part in _section(identity, "uses").values():
        if isinstance(part, Mapping):
            yield from _pretrained_models(part)


def _local_digests(value: object) -> Iterator[object]:
    if isinstance(value, Mapping):
        if "sha256" in value:
            yield value["sha256"]
        for item in value.values():
            yield from _local_digests(item)


def _section(record: Mapping[str, object], key: str) -> Mapping[str, object]:
    section = record.get(key)
    return section if isinstance(section, Mapping) else {}
