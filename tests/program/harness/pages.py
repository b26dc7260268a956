"""Runs the examples of a page of the docs."""

import re
import subprocess
import sys
import textwrap

from harness.program import PATIENCE_SECONDS, PROGRAM, ROOT

# Stands in for the sqlite3 program, which the tests do not need otherwise.
SQLITE3 = 'sqlite3() { python -m sqlite3 "$@"; }\n'


def block_of(page, language):
    """A page's first block in that language."""
    return textwrap.dedent(
        re.search(rf"```{language}\n(.*?) *```", (ROOT / page).read_text(), re.S)[1]
    )


def play(tarn, page, changes=None):
    """Runs a page's blocks in order, saves each TOML block as tarn.toml, and returns the output.

    `changes` maps text to what replaces it, such as an address to that of the tests' server.
    """
    text = (ROOT / page).read_text()
    for old, new in (changes or {}).items():
        assert old in text, f"{page} no longer has {old}"
        text = text.replace(old, str(new))
    env = tarn.env | {"PATH": f"{PROGRAM.parent}:{tarn.env['PATH']}"}
    shown = ""
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S):
        match language:
            case "toml":
                (tarn.folder / "tarn.toml").write_text(block)
                continue
            case "python":
                command = [sys.executable, "-c", block]
            case "cron":
                command = ["bash", "-ec", re.sub(r"(?m)^.*&& ", "", block)]
            case "sh" if "./dev " not in block:
                command = ["bash", "-ec", SQLITE3 + block]
            case _:
                continue
        result = subprocess.run(
            command, cwd=tarn.folder, env=env, capture_output=True, timeout=PATIENCE_SECONDS
        )
        assert result.returncode == 0, f"{block}\n{result.stdout.decode()}{result.stderr.decode()}"
        shown += result.stdout.decode(errors="replace")
    return shown
