"""Builds the VS Code extension. The wheel's build runs this file too, so it imports nothing of ours.

It packs the archive itself: vsce needs the newest Node, and many times the packages that the bundle does.
"""

import json
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

NAME = "ghostline.vsix"
SOURCES = ("package.json", "build.mjs", "tsconfig.json", "README.md", "media", "src", "webview")
NEEDS_NODE = "Building the VS Code extension needs Node.js 20 or newer, with npm."

MANIFEST = """\
<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="{name}" Version="{version}" Publisher="{publisher}"/>
    <DisplayName>{displayName}</DisplayName>
    <Description>{description}</Description>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Assets><Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json"/></Assets>
</PackageManifest>
"""
CONTENT_TYPES = """\
<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
  <Default Extension=".json" ContentType="application/json"/>
  <Default Extension=".vsixmanifest" ContentType="text/xml"/>
</Types>
"""


class BuildError(Exception):
    """Its text is for the user."""


def build(source: Path, target: Path) -> None:
    """Blocks. It works in a copy, so `source` may be read-only."""
    node, npm = shutil.which("node"), shutil.which("npm")
    if not (node and npm):
        raise BuildError(f"{NEEDS_NODE} Install it, and try again.")
    manifest = _manifest(source)
    packages = manifest["dependencies"] | {"esbuild": manifest["devDependencies"]["esbuild"]}
    with tempfile.TemporaryDirectory(prefix="ghostline-vsix-") as scratch:
        folder = _copy(source, Path(scratch))
        Path(scratch, "package.json").write_text(json.dumps({"dependencies": packages}))
        _run([npm, "install", "--prefer-offline", "--ignore-scripts", "--no-audit"], Path(scratch))
        _run([node, "build.mjs"], folder)
        pack(folder, target)


def pack(folder: Path, target: Path) -> None:
    """Of a folder in which build.mjs has run."""
    manifest = _manifest(folder)
    texts = {key: escape(value) for key, value in manifest.items() if isinstance(value, str)}
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("extension.vsixmanifest", MANIFEST.format_map(texts))
        archive.writestr("[Content_Types].xml", CONTENT_TYPES)
        for part in (folder / name for name in ("package.json", *manifest["files"])):
            for file in filter(Path.is_file, [part, *sorted(part.rglob("*"))]):
                archive.write(file, f"extension/{file.relative_to(folder).as_posix()}")


def _manifest(folder: Path) -> Any:
    return json.loads((folder / "package.json").read_bytes())


def _copy(source: Path, scratch: Path) -> Path:
    """Laid out as in a checkout, where the licence is two folders up. In a wheel it is beside the source."""
    (folder := scratch / "editors" / "vscode").mkdir(parents=True)
    for name in SOURCES:
        (shutil.copytree if (source / name).is_dir() else shutil.copyfile)(source / name, folder / name)
    licence = next(filter(Path.exists, [source.parents[1] / "LICENSE", source / "LICENSE"]))
    shutil.copyfile(licence, scratch / "LICENSE")
    return folder


def _run(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        printed = done.stderr.decode(errors="replace").strip()[-2000:]
        raise BuildError(f"{NEEDS_NODE} Here, {Path(command[0]).stem} failed:\n{printed}")
