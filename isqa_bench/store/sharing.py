"""Finding the agents of a run that are built on the same pretrained model as a judge."""

from collections.abc import Iterator, Mapping

from .manifest import Identity, Manifest

# The key under which a judge's score lists the agents that share its model.
KEY = "shares_model_with"


def sharing(judge: Identity, manifest: Manifest) -> list[str]:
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
        if isinstance(score, Mapping) and score.get(KEY):
            agents = " and the ".join(score[KEY])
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
