"""Modules in the forms that Python holds them."""

from __future__ import annotations

import os
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Union

from . import _native

# A binary, its words, assembly text, or the path of a file with either. A `str` is text, never a path.
Module = Union[bytes, bytearray, memoryview, Sequence[int], str, "os.PathLike[str]"]


def contents(module: Module) -> bytes:
    if isinstance(module, os.PathLike):
        return Path(module).read_bytes()
    if isinstance(module, str):
        return module.encode()
    try:
        return module if isinstance(module, bytes) else memoryview(module).tobytes()  # type: ignore[arg-type]
    except TypeError:
        return array("I", module).tobytes()


def assemble(text: str, target_env: str = "spv1.6") -> bytes:
    """The binary of assembly text. The target sets its version, unless it has a `; Version:` comment."""
    return _native.assemble(text, target_env)


def disassemble(module: Module, *, raw_id: bool = False) -> str:
    """The assembly of a binary. With `raw_id`, ids stay numbers, and `assemble` gives the same words back."""
    return _native.disassemble(contents(module), raw_id)
