"""Between a file's bytes and its text, so that whatever an edit does not touch comes back the same."""

import codecs
import re
from dataclasses import dataclass

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.text.lines import BOM

BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
WESTERN = ("cp1252", "latin_1")
OTHER_SCRIPTS = ("cp932", "euc_jp", "gb18030", "big5", "cp949", "cp1251", "koi8_r", "cp1253")
SHIFT_JIS_KANA = re.compile(rb"\x82[\x9f-\xf1]|\x83[\x40-\x96]")


class NotText(GhostlineError):
    """Binary, too large, or not a regular file."""


@dataclass(frozen=True, slots=True)
class Encoding:
    codec: str = "utf-8"
    bom: bytes = b""
    certain: bool = True

    def encode(self, text: str) -> bytes:
        return self.bom + (text.removeprefix(BOM) if self.bom else text).encode(self.codec)

    def unwritable(self, text: str, known: str) -> str:
        """A character of `text` that has no certain bytes, or "". Those of the file, `known`, have."""
        if not self.certain:
            return min((char for char in set(text) - set(known) if not char.isascii()), default="")
        try:
            self.encode(text)
        except UnicodeEncodeError as error:
            return error.object[error.start]
        return ""


def decode(data: bytes, name: str, shown: str | None = None) -> tuple[str, Encoding]:
    """`shown` is an editor's text for the same file, which settles a legacy encoding."""
    for bom, codec in BOMS:
        if data.startswith(bom) and (text := _round_trip(data[len(bom) :], codec)) is not None:
            bare = text.lstrip(BOM)  # Some tools add one at every save.
            return bare, Encoding(codec, bom * (1 + len(text) - len(bare)))
    if b"\0" in data:
        raise NotText(f"{name} is a binary file (or UTF-16 without a BOM), so it cannot be read or edited.")
    try:
        return data.decode(), Encoding()
    except UnicodeDecodeError:
        return _decode_legacy(data, shown)


def _decode_legacy(data: bytes, shown: str | None) -> tuple[str, Encoding]:
    if shown and (telling := {line for line in shown.splitlines() if not line.isascii()}):
        for codec in (*WESTERN, *OTHER_SCRIPTS, "cp1250"):
            if (text := _round_trip(data, codec)) and telling.issuperset(
                line for line in text.splitlines() if not line.isascii()
            ):
                return text, Encoding(codec)
    for codec in (*_guess(data), "cp1252"):
        if text := _round_trip(data, codec):
            return text, Encoding(codec, certain=False)
    return data.decode("latin_1"), Encoding("latin_1", certain=False)


def _guess(data: bytes) -> list[str]:
    # A detector takes accents among ASCII letters for anything, and short Shift-JIS for accents.
    if SHIFT_JIS_KANA.search(data):
        return ["cp932"]
    if not re.search(rb"[\x80-\xff]{4}", data):
        return []
    from charset_normalizer import from_bytes

    return [match.encoding for match in from_bytes(data, cp_isolation=[*OTHER_SCRIPTS, *WESTERN])]


def _round_trip(data: bytes, codec: str) -> str | None:
    try:
        text = data.decode(codec)
        return text if text.encode(codec) == data else None
    except UnicodeError:
        return None
