"""Builds the archives, the wheels and their checksums. It publishes nothing.

With no --target, it builds all that this machine can: on x86-64 Linux, that is both Linux targets and Windows.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The oldest glibc that the Linux packages run on, which is that of manylinux2014.
GLIBC = "2.17"


@dataclass(frozen=True)
class Target:
    wheel_platform: str
    #: What goes into bin/ and lib/, as cargo names it.
    programs: tuple[str, ...]
    libraries: tuple[str, ...]


LINUX = ("spirule",), ("libspirule_c.so", "libspirule_c.a")
MACOS = ("spirule",), ("libspirule_c.dylib", "libspirule_c.a")
WINDOWS = ("spirule.exe", "spirule_c.dll")
TARGETS = {
    "x86_64-unknown-linux-gnu": Target("manylinux2014_x86_64", *LINUX),
    "aarch64-unknown-linux-gnu": Target("manylinux2014_aarch64", *LINUX),
    "x86_64-apple-darwin": Target("macosx_10_12_x86_64", *MACOS),
    "aarch64-apple-darwin": Target("macosx_11_0_arm64", *MACOS),
    "x86_64-pc-windows-msvc": Target("win_amd64", WINDOWS, ("spirule_c.dll.lib", "spirule_c.lib")),
    "x86_64-pc-windows-gnu": Target("win_amd64", WINDOWS, ("libspirule_c.dll.a", "libspirule_c.a")),
}


def output(*command: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8").strip()


def possible_targets() -> list[str]:
    host = output("rustc", "--print", "host-tuple")
    crossed = ["aarch64-unknown-linux-gnu", "x86_64-pc-windows-gnu"] if host == "x86_64-unknown-linux-gnu" else []
    return [host, *crossed]


def compile_for(triple: str) -> None:
    """Linux goes through zig, whose linker can aim at an old glibc."""
    is_linux = "linux" in triple
    command = ["cargo", "zigbuild" if is_linux else "build", "--release", "--locked"]
    command += ["--target", f"{triple}.{GLIBC}" if is_linux else triple]
    command += ["--package", "spirule", "--package", "spirule-python", "--package", "spirule-c"]
    variables = dict(os.environ)
    if not Path(output("rustc", "--print", "target-libdir", "--target", triple)).is_dir():
        # With no standard library for the target, one is built from rust-src.
        command.append("-Zbuild-std")
        variables["RUSTC_BOOTSTRAP"] = "1"
    subprocess.run(command, cwd=ROOT, env=variables, check=True)


def stage(target: Target, built: Path, version: str, folder: Path) -> None:
    """Lays out an archive."""
    command = built / target.programs[0]
    places = {f"bin/{name}": built / name for name in target.programs}
    places |= {f"lib/{name}": built / name for name in target.libraries}
    places |= {name: ROOT / name for name in ("LICENSE", "README.md", "include/spirule.h")}
    places["lib/cmake/spirule/spiruleConfig.cmake"] = ROOT / "capi/cmake/spiruleConfig.cmake"
    for place, source in places.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder / place)
    template = (ROOT / "capi/cmake/spiruleConfigVersion.cmake.in").read_text()
    (folder / "lib/cmake/spirule/spiruleConfigVersion.cmake").write_text(template.replace("@VERSION@", version))
    # The second name has a folder to itself, so that it hides the real spirv-val only from those who ask.
    (folder / "spirv-val").mkdir()
    os.link(folder / "bin" / command.name, folder / "spirv-val" / f"spirv-val{command.suffix}")


def pack(triple: str, built: Path, version: str, to: Path) -> None:
    target, name = TARGETS[triple], f"spirule-{version}-{triple}"
    with tempfile.TemporaryDirectory() as scratch:
        stage(target, built, version, Path(scratch) / name)
        shutil.make_archive(str(to / name), "zip" if "windows" in triple else "gztar", scratch, name)
    variables = {**os.environ, "SPIRULE_BUILT": str(built), "SPIRULE_WHEEL_PLATFORM": target.wheel_platform}
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", str(to)]
    subprocess.run(command, cwd=ROOT, env=variables, check=True)


def write_checksums(folder: Path) -> None:
    files = sorted(folder.glob("spirule-*"))
    lines = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files]
    (folder / "SHA256SUMS").write_bytes("".join(lines).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=TARGETS, help="build only for this one; may be repeated")
    parser.add_argument("--to", type=Path, default=ROOT / "target/dist", help="where the packages go")
    parser.add_argument("--built", type=Path, help="pack what this folder holds, and compile nothing")
    arguments = parser.parse_args()

    metadata = json.loads(output("cargo", "metadata", "--no-deps", "--format-version", "1"))
    version = next(package["version"] for package in metadata["packages"] if package["name"] == "spirule")
    to = arguments.to.resolve()
    to.mkdir(parents=True, exist_ok=True)
    for triple in arguments.target or possible_targets():
        if arguments.built is None:
            compile_for(triple)
        built = arguments.built or Path(metadata["target_directory"]) / triple / "release"
        pack(triple, built.resolve(), version, to)
    write_checksums(to)


if __name__ == "__main__":
    main()
