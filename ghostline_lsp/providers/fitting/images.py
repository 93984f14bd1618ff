"""Images in a size and a format that every service takes."""

import base64
import io

from ghostline_lsp.messages import Image

MAX_SIDE = 2_000
"""Anthropic's limit once a request has over 20 images. The services scale to about this themselves."""
MAX_BYTES = 3_000_000
"""Groq takes 4 MB of base64."""
FORMATS = {"PNG": "image/png", "JPEG": "image/jpeg"}
"""Local servers read no WebP, and OpenAI no GIF that moves."""
JPEG_QUALITY = 85


def fit_image(image: Image) -> tuple[Image, str]:
    """The image, and how it was scaled if it was. Blocking."""
    from PIL import Image as Pillow
    from PIL import ImageOps

    try:
        data = base64.b64decode(image.base64)
        with Pillow.open(io.BytesIO(data), formats=(*FORMATS, "GIF", "WEBP")) as opened:
            kind = opened.format or ""
            if kind in FORMATS and max(opened.size) <= MAX_SIDE and len(data) <= MAX_BYTES:
                return image if image.media_type == FORMATS[kind] else Image(FORMATS[kind], image.base64), ""
            picture = ImageOps.exif_transpose(opened).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Pillow.DecompressionBombError):
        return image, ""  # The service may read it. If not, the history is repaired.
    before, side, kind = picture.size, MAX_SIDE, "JPEG" if kind in ("JPEG", "MPO") else "PNG"
    while True:
        picture.thumbnail((side, side), Pillow.Resampling.LANCZOS)
        output = io.BytesIO()
        if kind == "PNG":
            picture.save(output, kind)
        else:
            backed = Pillow.alpha_composite(Pillow.new("RGBA", picture.size, "white"), picture)
            backed.convert("RGB").save(output, kind, quality=JPEG_QUALITY)
        if output.tell() <= MAX_BYTES:
            break
        side, kind = side if kind == "PNG" else side * 3 // 4, "JPEG"
    scaled = "from {}×{} to {}×{}".format(*before, *picture.size) if picture.size != before else ""
    return Image(FORMATS[kind], base64.b64encode(output.getvalue()).decode()), scaled


def swatch(colour: str) -> Image:
    """A square of one colour, with which to find out whether a model sees. Blocking."""
    from PIL import Image as Pillow

    Pillow.new("RGB", (256, 256), colour).save(output := io.BytesIO(), "PNG")
    return Image(FORMATS["PNG"], base64.b64encode(output.getvalue()).decode())
