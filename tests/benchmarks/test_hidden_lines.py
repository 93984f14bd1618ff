import subprocess
import sys

from tests.support import REPO, needs, says


def test_it_counts_exact_lines_and_hides_no_secret(project, model, monkeypatch):
    (project / "shapes.py").write_bytes(b"if w:\r\n    return w * h + 1\r\n")
    (project / "secrets.yaml").write_text("password: CLASSIFIED words\n")
    for words in (["init", "-q"], ["add", "."]):
        subprocess.run([needs("git"), *words], cwd=project, check=True)
    monkeypatch.setenv("GHOSTLINE_BASE_URL", f"{model.url}/v1")
    model.script(*map(says, ["loading", "w * h + 1\nmore()", "w + h", "", "w * h + 1"]))
    flags = ["--lines", "4", "--model", "filler", "--api", "completions"]

    printed = subprocess.check_output(
        [sys.executable, "-m", "benchmarks.hidden_lines", project, *flags], cwd=REPO, text=True
    )

    assert "exact 2 (50%), different 1, silent 1\nlatency: median" in printed
    assert {request.body["prompt"] for request in model.requests} == {"if w:\n    return "}
