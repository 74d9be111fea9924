"""Gets Python's values through jsii as they were written.

On the way to JavaScript, jsii drops `None` from a dict and rounds large integers. In a list of structs, it also drops
the keys in snake case of one that is given as a dict.
"""

import functools
import math
from collections.abc import Mapping
from typing import Any

from aws_cdk import JsonNull

from . import ExactInteger


def keep_exact(struct: type, data: list[str], collections: dict[str, type]) -> None:
    """`data` names the props that hold a user's data, and `collections` those that hold a list or a map of structs."""
    initialize = struct.__init__

    @functools.wraps(initialize)
    def initialize_exactly(self: Any, **props: Any) -> None:
        for name, jsii_name in struct.__jsii_name_mapping__.items():
            if props.get(name) is None:
                continue
            if jsii_name in data:
                props[name] = _exact(props[name], name)
            elif jsii_name in collections:
                props[name] = _structs(props[name], collections[jsii_name])
        initialize(self, **props)

    struct.__init__ = initialize_exactly


def _exact(value: Any, path: str) -> Any:
    if value is None:
        return JsonNull.INSTANCE
    if isinstance(value, Mapping):
        return {key: _exact(item, f"{path}.{key}") for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_exact(item, f"{path}.{index}") for index, item in enumerate(value)]
    # A number token is a float too, and far beyond this range.
    if isinstance(value, int) and abs(value) >= 2**53 or isinstance(value, float) and 2**53 <= abs(value) <= 2**64:
        return ExactInteger(str(int(value)))
    is_json = isinstance(value, (str, int)) or isinstance(value, float) and math.isfinite(value)
    if is_json or any(hasattr(value, mark) for mark in ("__jsii_ref__", "__jsii_type__", "__jsii_ifaces__")):
        return value
    raise TypeError(f"{path} is a {type(value).__name__} that JSON cannot hold. Use text, a number, a list or a dict")


def _structs(items: Any, struct: type) -> Any:
    python_names = {jsii_name: name for name, jsii_name in struct.__jsii_name_mapping__.items()}

    def convert(item: Any) -> Any:
        if not isinstance(item, Mapping):
            return item
        return struct(**{python_names.get(key, key): value for key, value in item.items()})

    if isinstance(items, Mapping):
        return {key: convert(item) for key, item in items.items()}
    return [convert(item) for item in items] if isinstance(items, (list, tuple)) else items
