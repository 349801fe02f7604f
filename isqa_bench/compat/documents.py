"""YAML and JSON, read as they were typed.

The stock readers take `10:30` for 630, `010` for 8 and `3.10` for 3.1, and keep the last of two
equal keys. Here a value that may be text or something else is a `Word`, and a key twice an error.
"""

import json
from collections import Counter
from collections.abc import Hashable

import yaml

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.words import Word, as_key, word

_TAG = "tag:yaml.org,2002:"


class _Loader(yaml.SafeLoader):
    def resolve(self, kind: type[yaml.Node], value: str, implicit: tuple[bool, bool]) -> str:
        tag: str = super().resolve(kind, value, implicit)
        is_bare = kind is yaml.ScalarNode and implicit[0]
        return "!word" if is_bare and tag not in (f"{_TAG}null", f"{_TAG}merge") else tag

    def compose_mapping_node(self, anchor: dict[object, yaml.Node]) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                cause = f"{key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=cause, problem_mark=key.start_mark)
            seen.add(key.value)
        return node

    def construct_mapping(
        self, node: yaml.MappingNode, deep: bool = False
    ) -> dict[Hashable, object]:
        return {as_key(key): each for key, each in super().construct_mapping(node, deep).items()}

    def construct_word(self, node: yaml.ScalarNode) -> Word | str:
        meaning = self.bool_values.get(node.value.lower())
        return word(node.value) if meaning is None else Word(node.value, meaning)

    def construct_tuple(self, node: yaml.SequenceNode) -> tuple[object, ...]:
        return tuple(self.construct_sequence(node, deep=True))


_Loader.add_constructor("!word", _Loader.construct_word)
_Loader.add_constructor(f"{_TAG}python/tuple", _Loader.construct_tuple)  # as mmengine dumps one


def read_yaml(text: str) -> object:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise InputError(f"{place}{cause}.") from error


def read_json(text: str) -> object:
    try:
        return json.loads(text, parse_float=word, object_pairs_hook=_distinct)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: not JSON ({error.msg}).") from error


def _distinct(pairs: list[tuple[str, object]]) -> dict[str, object]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise InputError(f"{key} is given twice.")
    return dict(pairs)
