"""`/image`: a prompt with an image from anywhere, which a mention cannot reach."""

import asyncio
import re
from dataclasses import replace

from ghostline_lsp.commands.base import Slash, Typed
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Done
from ghostline_lsp.messages import Attachment
from ghostline_lsp.runtime import Project
from ghostline_lsp.tools import images

PATH = re.compile(r"""(?:"([^"]+)"|'([^']+)'|(.+?\.(?:png|jpe?g|gif|webp)(?!\S)|\S+))\s*(.*)""", re.S | re.I)
"""Quoted, or else up to an image's suffix, so that a name with spaces needs no quotes."""


async def image_at(project: Project, name: str) -> Attachment:
    path = project.workspace.resolve(name)
    if not project.may_read(path):
        raise GhostlineError(f"Cannot attach {name}: a rule closes it.")
    try:
        return Attachment("image", "", path.name, await asyncio.to_thread(images.from_file, path, name))
    except OSError as error:
        raise GhostlineError(f"Cannot attach {name}: {error.strerror}.") from error


async def _image(typed: Typed) -> Done | None:
    if not (parts := PATH.fullmatch(typed.argument)):
        raise GhostlineError("Use /image PATH, and then your prompt.")
    # A terminal escapes the spaces of a file that is dropped on it.
    image = await image_at(typed.project, parts[1] or parts[2] or parts[3].replace("\\ ", " "))
    if not (prompt := parts[4] or await typed.request(f"What about {image.origin}?")):
        return None
    ask = replace(typed.ask, prompt=prompt, attachments=(*typed.ask.attachments, image))
    return await (await typed.project.ask(ask, typed.session_id)).wait()


SLASHES = (Slash("image", "Send a prompt with an image from any folder: /image PATH PROMPT", _image),)
