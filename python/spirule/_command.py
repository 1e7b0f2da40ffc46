"""The command that comes with this module, and what only it can answer."""

from __future__ import annotations

import json
import os
import subprocess
from dataclasses import dataclass, field, fields
from importlib.metadata import files
from pathlib import Path
from typing import Any

_SUFFIX = ".exe" if os.name == "nt" else ""


@dataclass(frozen=True)
class Rule:
    id: str
    document: str
    edition: str
    section: str
    url: str | None
    status: str
    #: The exact sentence, after `spirule ingest`.
    text: str | None
    #: The rule, in English.
    check: str | None
    remark: str | None
    #: All of `spirule rule ID --format json`, with the rule's example and history.
    details: dict[str, Any] = field(repr=False, compare=False)


def command_path() -> Path:
    """The `spirule` command that was installed with this module."""
    installed = (file for file in files("spirule") or [] if file.name == f"spirule{_SUFFIX}")
    for file in installed:
        return Path(str(file.locate())).resolve()
    raise FileNotFoundError("the spirule command is not among the installed files")


def spirv_val_path() -> Path:
    """spirule under the name `spirv-val`. It has a folder to itself, to put first on PATH."""
    return Path(__file__).parent / "spirv-val" / f"spirv-val{_SUFFIX}"


def rule(id: str, *, edition: str | None = None) -> Rule:
    """The rule with this id. It asks the command, which also reads the database of an ingest."""
    flags = [f"--edition={edition}"] if edition else []
    command = [os.fspath(command_path()), "rule", "--format=json", *flags, "--", id]
    answer = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    details = json.loads(answer.stdout) if answer.returncode == 0 else {}
    if "id" not in details:
        raise LookupError(answer.stderr.strip().removeprefix("error: ") or f"{id!r} is not the id of a rule")
    return Rule(details=details, **{it.name: details[it.name] for it in fields(Rule) if it.name != "details"})
