"""Checks that a folder of src/ includes only from the folders before it."""

import re
from pathlib import Path

from lint.project import ROOT, direct_includes

SOURCES = ROOT / "src"


def folder_order() -> list[str]:
    """The order in which the build adds the folders."""
    build = (ROOT / "CMakeLists.txt").read_text()
    (names,) = re.findall(r"foreach\(folder IN ITEMS ([^)]*)\)", build)
    return str(names).split()


def folder_of(file: Path) -> str:
    return file.relative_to(SOURCES).parts[0] if file.is_relative_to(SOURCES) else ""


def check_layers(files: list[Path]) -> bool:
    order = folder_order()
    faults = []
    for file in files:
        name, folder = file.relative_to(ROOT), folder_of(file)
        if folder in order:
            allowed = order[: order.index(folder) + 1]
            faults += [
                f"{name} includes {header.relative_to(ROOT)}; it may use {', '.join(allowed)}"
                for header in direct_includes(file)
                if folder_of(header) not in allowed
            ]
        elif folder:
            faults.append(f"{name} is in none of the folders that CMakeLists.txt lists")
    for fault in faults:
        print(fault)
    return not faults
