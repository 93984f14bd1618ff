"""Opening a page for the user."""

import asyncio
import subprocess
import sys
import threading

from ghostline_lsp.permissions.secrets.redaction import child_environment
from ghostline_lsp.settings import Settings


async def open_page(url: str, settings: Settings) -> None:
    """There may be no browser, as over SSH, so the caller shows the address too."""
    # In a process of its own, or a text browser would take over the terminal or the editor's pipes.
    opener = await asyncio.to_thread(
        subprocess.Popen,
        [sys.executable, "-I", "-m", "webbrowser", "-t", url],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=child_environment(settings),
        start_new_session=True,
    )
    threading.Thread(target=opener.wait, daemon=True).start()  # some browsers return only when closed
