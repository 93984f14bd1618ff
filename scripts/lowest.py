"""Run the tests with the lowest version of each dependency that pyproject.toml allows. It needs uv.

Arguments go to pytest. Run it after adding a dependency or changing a bound.
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from environment import REPO


def main(arguments: list[str]) -> int:
    project = tomllib.loads((REPO / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    tools, _ = extras.pop("test"), extras.pop("dev")
    needed = [*project["dependencies"], *(each for extra in extras.values() for each in extra)]
    with tempfile.TemporaryDirectory(prefix="ghostline-lowest-") as folder:
        programs = Path(folder, "Scripts" if os.name == "nt" else "bin")
        install = ["uv", "pip", "install", "--python", programs / "python"]
        steps = [
            ["uv", "venv", "--quiet", "--python", sys.executable, folder],
            [*install, "--only-binary", ":all:", "--resolution", "lowest-direct", *needed],
            [*install, "--quiet", *tools],
            [*install, "--quiet", "--no-deps", "--editable", "."],
            [programs / "python", "-m", "pytest", "--quiet", *arguments],
        ]
        os.environ["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
        return int(any(subprocess.run(step, cwd=REPO, check=False).returncode for step in steps))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
