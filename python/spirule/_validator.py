"""Validation, in this process."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Union

from . import _native, _report
from ._modules import Module, contents
from ._report import Report

_Value = Union[str, int, "os.PathLike[str]"]

# True or False for a switch, a list for a flag that may be repeated, and a mapping for NAME=VALUE.
Option = Union[None, _Value, Iterable[_Value], Mapping[str, object], Mapping[int, object]]

# The options that name files, and those that take the files' contents.
_FILES = {"profile": "profile-json", "rules": "rules-text"}


def _spelled(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _pairs(name: str, value: Option) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        yield from ((name, f"{key}={_spelled(item)}") for key, item in value.items())
    elif isinstance(value, (str, os.PathLike)) and name in _FILES and (name == "rules" or _is_file(value)):
        yield _FILES[name], _native.decode_text(Path(value).read_bytes())
    elif isinstance(value, (str, int, os.PathLike)):
        yield name, _spelled(value)
    elif value is not None:
        pairs = [pair for item in value for pair in _pairs(name, item)]
        # An empty list of extensions allows none.
        yield from pairs or ([(name, "")] if name == "extensions" else [])


def _is_file(profile: str | os.PathLike[str]) -> bool:
    return not isinstance(profile, str) or profile.lower().endswith(".json")


@lru_cache(maxsize=16)
def _made(options: tuple[tuple[str, str], ...]) -> _native.Validator:
    return _native.Validator(list(options))


class Validator:
    """Validates any number of modules under one set of options, from any number of threads.

    The options are the flags of `spirule validate`, with `_` for `-`: `strict=True`, `allow=["hazards"]`,
    `spec_constant={0: 64}`, `scalar_block_layout=True`. `profile` takes built-in names and the paths of Vulkan
    Profiles files, and `rules` the paths of house rules.
    """

    def __init__(self, target_env: str | None = None, **options: Option) -> None:
        given = {"target_env": target_env, **options}
        self._native = _made(tuple(pair for name, value in given.items() for pair in _pairs(name, value)))

    def validate(self, module: Module, *, name: str | None = None) -> Report:
        return _report.parse(*self._native.validate(name or _name_of(module, "<module>"), contents(module)))

    def validate_pipeline(self, stages: Mapping[str, Module] | Iterable[Module]) -> list[Report]:
        """Also matches the modules as the stages of one Vulkan pipeline. A mapping gives them their names."""
        if isinstance(stages, Mapping):
            named = list(stages.items())
        else:
            named = [(_name_of(module, f"<stage {at}>"), module) for at, module in enumerate(stages)]
        reports = self._native.validate_pipeline([(name, contents(module)) for name, module in named])
        return [_report.parse(*report) for report in reports]


def _name_of(module: Module, otherwise: str) -> str:
    return os.fspath(module) if isinstance(module, os.PathLike) else otherwise


def validate(data: Module, target_env: str | None = None, *, name: str | None = None, **options: Option) -> Report:
    """Validates one module. `Validator` lists the options."""
    return Validator(target_env, **options).validate(data, name=name)


def validate_pipeline(
    stages: Mapping[str, Module] | Iterable[Module], target_env: str | None = None, **options: Option
) -> list[Report]:
    """Validates the stages of one Vulkan pipeline, each alone and against the others."""
    return Validator(target_env, **options).validate_pipeline(stages)
