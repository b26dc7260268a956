"""The project's files, and what they include."""

import os
import re
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CODE_FOLDERS = (".ci", "bench", "examples", "packaging", "python", "src", "tests", "tools")


def tool(name: str) -> str:
    """A program of lint.yml, or else one that ./dev has put on the path."""
    own = Path(sys.executable).with_name(name)
    return str(own) if own.exists() else name


def files_under(path: Path) -> list[Path]:
    return sorted(p for p in path.rglob("*") if p.is_file()) if path.is_dir() else [path]


def all_files() -> list[Path]:
    return [ROOT / "dev", *(file for name in CODE_FOLDERS for file in files_under(ROOT / name))]


def is_shell(file: Path) -> bool:
    if file.suffix == "" and os.access(file, os.X_OK):
        return file.read_bytes().partition(b"\n")[0].endswith(b"sh")
    return file.suffix in (".sh", ".bash")


@cache
def direct_includes(file: Path) -> tuple[Path, ...]:
    """The project's own headers that `file` names."""
    names = re.findall(r'^\s*#\s*include\s+["<](.+?)[">]', file.read_text(), re.MULTILINE)
    candidates = (base / name for name in names for base in (file.parent, ROOT / "src", ROOT))
    return tuple(path.resolve() for path in candidates if path.is_file())


def with_includes(file: Path) -> set[Path]:
    found: set[Path] = set()
    pending = [file]
    while pending:
        if (current := pending.pop()) not in found:
            found.add(current)
            pending += direct_includes(current)
    return found
