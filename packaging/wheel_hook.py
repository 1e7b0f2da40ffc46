"""Puts the native command and the native module into a wheel.

One cargo run builds both, so that they share their dependencies. Two variables serve a cross-build:
SPIRULE_BUILT is a folder that has them already, and SPIRULE_WHEEL_PLATFORM is the wheel's platform tag.
"""

from __future__ import annotations

import json
import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def build(root: str) -> Path:
    """Builds for this machine, and gives the folder of the results."""
    packages = ["--package", "spirule", "--package", "spirule-python", "--package", "spirule-c"]
    subprocess.run(["cargo", "build", "--release", "--locked", *packages], cwd=root, check=True)
    metadata = subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version", "1"], cwd=root)
    return Path(json.loads(metadata)["target_directory"]) / "release"


class NativeParts(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        built = Path(os.environ.get("SPIRULE_BUILT") or build(self.root))
        platform = os.environ.get("SPIRULE_WHEEL_PLATFORM") or sysconfig.get_platform()
        if platform.startswith("win"):
            suffix, library, module = ".exe", "spirule_python.dll", "_native.pyd"
        else:
            extension = "dylib" if platform.startswith("macosx") else "so"
            suffix, library, module = "", f"libspirule_python.{extension}", "_native.abi3.so"
        command = str(built / f"spirule{suffix}")
        build_data["tag"] = "cp39-abi3-" + platform.replace("-", "_").replace(".", "_")
        build_data["pure_python"] = False
        # A script that is the binary itself starts without Python.
        build_data["shared_scripts"][command] = f"spirule{suffix}"
        build_data["force_include"][str(built / library)] = f"spirule/{module}"
        build_data["force_include"][command] = f"spirule/spirv-val/spirv-val{suffix}"
