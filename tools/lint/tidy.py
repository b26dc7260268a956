"""Runs clang-tidy, and remembers what passed by its content, so that all checkouts share it."""

import hashlib
import json
import os
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from lint.project import ROOT, tool, with_includes

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tarn-lint"
# What a result depends on besides the code. The environment files stand for the libraries' headers.
SETTINGS = (".clang-tidy", "environment.yml", "tools/environments/lint.yml", "tools/lint/tidy.py")
# Parsing these is nearly half of a unit's time, so they are precompiled.
USUAL_HEADERS = """
    algorithm array atomic charconv chrono functional map memory mutex optional set span string
    string_view unordered_map vector fmt/format.h
"""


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


def language_flags(command: str) -> tuple[str, ...]:
    """Those that a precompiled header must share with the units that use it."""
    return tuple(word for word in command.split() if word.startswith(("-std", "-O", "-f", "-m")))


def precompile(flags: list[str], output: Path) -> None:
    header = output.with_suffix(".h")
    header.write_text("".join(f"#include <{name}>\n" for name in USUAL_HEADERS.split()))
    clang = [tool("clang-22"), "-x", "c++-header", "-fpch-instantiate-templates", *flags]
    subprocess.run([*clang, header, "-o", output], check=True)


def check_tidy(files: list[Path]) -> bool:
    commands = compile_commands()
    units = units_covering(files, list(commands))
    marks = {unit: CACHE / content_key(unit, commands[unit]) for unit in units}
    pending = {unit: language_flags(commands[unit]) for unit in units if not marks[unit].exists()}
    toolchain = toolchain_flags()
    extra_flags = dict.fromkeys(pending.values(), toolchain)
    CACHE.mkdir(parents=True, exist_ok=True)

    def check(unit: Path) -> bool:
        tidy = [tool("clang-tidy"), "--quiet", "-p", str(ROOT / "build")]
        tidy += [f"--extra-arg={flag}" for flag in extra_flags[pending[unit]]]
        result = subprocess.run([*tidy, unit], capture_output=True, text=True)
        if result.returncode == 0:
            marks[unit].touch()
        else:
            print(result.stdout or result.stderr, end="", flush=True)
        return result.returncode == 0

    with TemporaryDirectory() as scratch, ThreadPoolExecutor(os.process_cpu_count()) as pool:
        for number, (flags, users) in enumerate(Counter(pending.values()).items()):
            if users > 2:
                header = Path(scratch, f"{number}.pch")
                precompile([*flags, *toolchain], header)
                extra_flags[flags] = [*toolchain, "-include-pch", str(header)]
        return all(list(pool.map(check, pending)))
