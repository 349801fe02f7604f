"""Which of a run's players stand on the same pretrained model as a judge, by their records."""

from collections.abc import Iterator, Mapping

KEY = "shares_model_with"  # of a judge's score


def sharing(judge: Mapping[str, object], manifest: Mapping[str, object]) -> list[str]:
    """Each such player, as its place and name. `judge` is an identity, as the players' are."""
    models = {*_models(judge)}
    return [
        f"{place} {each['name']}"
        for place, each in manifest.items()
        if place != "suite" and isinstance(each, Mapping) and models.intersection(_models(each))
    ]


def sharing_notices(result: Mapping[str, object]) -> Iterator[str]:
    for name, score in _part(result, "metrics").items():
        if isinstance(score, Mapping) and score.get(KEY):
            yield (
                f"{name} shares its pretrained model with the {' and the '.join(score[KEY])}, so "
                "it is no independent judge of that team's sketches."
            )


def _models(identity: Mapping[str, object]) -> Iterator[object]:
    """Yield the hub models that it and its parts load, and the digests of their local files.

    A local copy stands for the model that its parameter names by default.
    """
    params, copied = _part(identity, "params"), identity.get("copies_of")
    names = [params[key] for key in _part(identity, "commits")]
    names += copied if isinstance(copied, list) else []
    yield from (str(name).partition("@")[0] for name in names)
    yield from _copies(params)
    for used in _part(identity, "uses").values():
        yield from _models(used) if isinstance(used, Mapping) else ()


def _copies(value: object) -> Iterator[object]:
    if isinstance(value, Mapping):
        yield from [value["sha256"]] if "sha256" in value else ()
        for each in value.values():
            yield from _copies(each)


def _part(record: Mapping[str, object], key: str) -> Mapping[str, object]:
    found = record.get(key)
    return found if isinstance(found, Mapping) else {}
