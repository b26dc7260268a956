"""Runs clang-tidy, and remembers what passed by its content, so that all checkouts share it."""

import hashlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lint.project import ROOT, tool, with_includes

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tarn-lint"
# What a result depends on besides the code. The environment files stand for the libraries' headers.
SETTINGS = (".clang-tidy", "environment.yml", "tools/environments/lint.yml", "tools/lint/tidy.py")


def compile_commands() -> dict[Path, str]:
    entries = json.loads((ROOT / "build/compile_commands.json").read_text())
    return {Path(entry["file"]): entry["command"] for entry in entries}


def units_covering(files: list[Path], units: list[Path]) -> list[Path]:
    """A header is checked as part of a unit that includes it, its own if it has one."""
    chosen = [file for file in files if file in units]
    for header in (file for file in files if file.suffix == ".h"):
        users = [unit for unit in units if header in with_includes(unit)]
        if users and set(users).isdisjoint(chosen):
            chosen.append(min(users, key=lambda unit: unit != header.with_suffix(".cc")))
    return chosen


def content_key(unit: Path, command: str) -> str:
    digest = hashlib.sha256(command.replace(str(ROOT), "").encode())
    for file in sorted(with_includes(unit)) + [ROOT / name for name in SETTINGS]:
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def toolchain_flags() -> list[str]:
    """Points clang at the headers of the GCC that builds tarn."""

    def ask(flag: str) -> str:
        return subprocess.check_output([ROOT / ".deps/build/bin/g++", flag], text=True).strip()

    return [
        f"--target={ask('-dumpmachine')}",
        f"--sysroot={ask('-print-sysroot')}",
        f"--gcc-install-dir={Path(ask('-print-libgcc-file-name')).parent}",
        f"-isystem{ROOT}/.deps/build/include",
        "-w",  # Warnings are the compiler's job.
    ]


def check_tidy(files: list[Path]) -> bool:
    commands = compile_commands()
    tidy = [tool("clang-tidy"), "--quiet", "-p", str(ROOT / "build")]
    tidy += [f"--extra-arg={flag}" for flag in toolchain_flags()]
    CACHE.mkdir(parents=True, exist_ok=True)

    def check(unit: Path) -> bool:
        passed = CACHE / content_key(unit, commands[unit])
        if passed.exists():
            return True
        result = subprocess.run([*tidy, unit], capture_output=True, text=True)
        if result.returncode == 0:
            passed.touch()
        else:
            print(result.stdout or result.stderr, end="", flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        results = list(pool.map(check, units_covering(files, list(commands))))
    return all(results)
