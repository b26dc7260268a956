"""Debian's headless Chromium, with fonts for Japanese and Korean."""

import contextlib
import os

from harness import servers
from harness.program import PATIENCE_SECONDS


def playwright():
    return servers.driver("playwright.sync_api", "browser")


@contextlib.contextmanager
def chromium(folder):
    """A browser that keeps its files in `folder`."""
    prefix = servers.unpack("chromium")
    fonts = folder / "fonts.conf"
    fonts.write_text(
        f"<fontconfig><dir>{prefix}/usr/share/fonts</dir><cachedir>{folder}</cachedir></fontconfig>"
    )
    libraries = ":".join({str(path.parent) for path in prefix.glob("**/*-linux-gnu/**/lib*.so*")})
    env = {"HOME": str(folder), "FONTCONFIG_FILE": str(fonts), "LD_LIBRARY_PATH": libraries}
    playwright().expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with playwright().sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=prefix / "usr/lib/chromium/chromium-headless-shell",
            args=["--disable-gpu", "--disable-quic"],
            env=os.environ | env,
            timeout=PATIENCE_SECONDS * 1000,
        )
