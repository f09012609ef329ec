"""Checks for the frozen dataclasses that options travel in."""

import dataclasses
import math
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, Literal, TypeVar, get_args, get_origin

from zhuyi.errors import ZhuyiError, require

T = TypeVar("T")

_KINDS = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
}


def field_names(options: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(options)]


def check_keys(keys: Iterable[str], known: Collection[str], kind: str = "key") -> None:
    for key in keys:
        if key not in known:
            from difflib import get_close_matches

            near = get_close_matches(key, known, n=1)
            hint = f"Did you mean '{near[0]}'?" if near else f"The {kind}s are {', '.join(known)}."
            raise ZhuyiError(f"Unknown {kind} '{key}'. {hint}")


def check_value(name: str, value: Any, kind: Any) -> Any:
    """Return `value` as the plain Python type `kind`. Types other than scalars pass unchecked."""
    if get_origin(kind) is Literal:
        choices = get_args(kind)
        require(value in choices, f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    if kind not in _KINDS:
        return value
    accepted, words = _KINDS[kind]
    fits = isinstance(value, accepted) and isinstance(value, bool) == (kind is bool)
    fits = fits and (kind is not float or math.isfinite(value))
    require(fits, f"{name} must be {words}, not {value!r}.")
    return kind(value)


def check_types(options: Any) -> None:
    for field in dataclasses.fields(options):
        value = check_value(field.name, getattr(options, field.name), field.type)
        object.__setattr__(options, field.name, value)


def check_range(options: Any, low: float, high: float, *names: str) -> None:
    for name in names:
        value = getattr(options, name)
        require(low <= value <= high, f"{name} must be from {low:,} to {high:,}, not {value}.")


def from_mapping(kind: type[T], values: Mapping[str, Any]) -> T:
    check_keys(values, field_names(kind))
    return kind(**values)
