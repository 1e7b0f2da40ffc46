"""What validation finds. The fields are those of the command's JSON."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Instruction:
    index: int
    opcode: str
    text: str
    #: The bytes of `text` that hold the offending operand, as start and end.
    span: list[int] | None = None
    #: Its line, if the module was given as assembly.
    line: int | None = None


@dataclass(frozen=True)
class Source:
    """A place in the program that the module was compiled from."""

    file: str
    line: int
    column: int
    text: str | None = None


@dataclass(frozen=True)
class Note:
    """Another instruction that explains a fault."""

    message: str
    instruction: Instruction
    #: The name of its module, if that is another stage of the pipeline.
    module: str | None = None
    source: Source | None = None


@dataclass(frozen=True)
class Citation:
    document: str
    edition: str
    section: str
    url: str | None
    text: str | None
    #: The rule, in English.
    check: str


@dataclass(frozen=True)
class Diagnostic:
    rule: str
    severity: Literal["error", "warning"]
    message: str
    #: None for a fault of the whole module.
    instruction: Instruction | None
    citation: Citation
    notes: list[Note] = field(default_factory=list)
    details: list[str] = field(default_factory=list)
    help: str | None = None
    source: Source | None = None
    #: For a tolerated rule, how many places break it.
    count: int | None = None


@dataclass(frozen=True)
class Reason:
    rule: str
    message: str


@dataclass(frozen=True)
class ProfileFit:
    """Whether a module will load on the devices of one profile."""

    profile: str
    fits: bool
    reasons: list[Reason]
    not_checked: list[str]


@dataclass(frozen=True)
class Report:
    """The verdict on one module. It is true if the module is valid, and `str` gives the command's text."""

    name: str
    valid: bool
    diagnostics: list[Diagnostic]
    editions: dict[str, str]
    omitted: int = 0
    not_checked: list[str] = field(default_factory=list)
    unknown_documents: list[str] = field(default_factory=list)
    unchecked_rules: list[str] = field(default_factory=list)
    profiles: list[ProfileFit] = field(default_factory=list)
    #: Under `target_env="auto"`, the target that was chosen.
    target_env: str | None = None
    #: The report as one of the `modules` of `spirule validate --format json`.
    json: str = field(default="", repr=False, compare=False)
    text: str = field(default="", repr=False, compare=False)

    def __bool__(self) -> bool:
        return self.valid

    def __str__(self) -> str:
        return self.text


_PARTS: dict[str, type] = {
    "citation": Citation,
    "diagnostics": Diagnostic,
    "instruction": Instruction,
    "notes": Note,
    "profiles": ProfileFit,
    "reasons": Reason,
    "source": Source,
}


def _typed(kind: type | None, value: Any) -> Any:
    if kind is None or value is None:
        return value
    if isinstance(value, list):
        return [_typed(kind, item) for item in value]
    return kind(**{name: _typed(_PARTS.get(name), part) for name, part in value.items()})


def parse(as_json: str, as_text: str) -> Report:
    report: Report = _typed(Report, {**json.loads(as_json), "json": as_json, "text": as_text})
    return report
