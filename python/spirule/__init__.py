"""Validate SPIR-V against the Khronos specifications.

>>> report = spirule.validate(Path("blur.spv"), target_env="vulkan1.3")
>>> for diagnostic in report.diagnostics:
...     print(diagnostic.rule, diagnostic.message)

A wrong option raises ValueError. An invalid module raises nothing: its report says what is wrong.
"""

from ._command import Rule, command_path, rule, spirv_val_path
from ._modules import Module, assemble, disassemble
from ._native import VERSION, profiles
from ._report import Citation, Diagnostic, Instruction, Note, ProfileFit, Reason, Report, Source
from ._validator import Option, Validator, validate, validate_pipeline

__version__ = VERSION

__all__ = [
    "Citation",
    "Diagnostic",
    "Instruction",
    "Module",
    "Note",
    "Option",
    "ProfileFit",
    "Reason",
    "Report",
    "Rule",
    "Source",
    "Validator",
    "assemble",
    "command_path",
    "disassemble",
    "profiles",
    "rule",
    "spirv_val_path",
    "validate",
    "validate_pipeline",
]
