"""How often a question finds its file, in real packages. Name installed ones, or take the default three.

A package's sources are copied with every docstring removed. The questions are the first lines of those
docstrings that have five words or more and occur once, 200 of them at random; the answer is the file that
one came from. All files get the same time of change, and none is active. "Keyword search" ranks files by how
many of the question's words they contain, in any case, then by how often. "BM25" is SQLite's FTS5 over whole
files, as it comes. `--embeddings` adds MiniLM, which needs the extra and some minutes.
"""

import argparse
import ast
import asyncio
import contextlib
import os
import random
import re
import sqlite3
from collections import Counter
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from benchmarks.setting import bench_in, scratch
from ghostline_lsp.context.retrieval.ranking import rank_files
from tests.support.machine import TOOLS
from tests.support.trees import write_tree

QUESTIONS, DEPTH = 200, 10


def without_docstrings(source):
    """The source, and the first line of each docstring that it had."""
    lines, firsts = source.split("\n"), []
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Expr(value=ast.Constant(value=str(text))):
                firsts.append(text.strip().partition("\n")[0])
                start = lines[node.lineno - 1].encode()[: node.col_offset].decode()
                lines[node.lineno - 1 : node.end_lineno] = [
                    f"{start}...",
                    *[None] * (node.end_lineno - node.lineno),
                ]
    return "\n".join(line for line in lines if line is not None), firsts


def corpus(package):
    folder, files, pairs = Path(find_spec(package).origin).parent, {}, []
    for path in sorted(folder.rglob("*.py")):
        name = path.relative_to(folder).as_posix()
        files[name], firsts = without_docstrings(path.read_text("utf-8"))
        pairs += [(first, name) for first in firsts if len(first.split()) >= 5]
    counts = Counter(question for question, _ in pairs)
    unique = [pair for pair in pairs if counts[pair[0]] == 1]
    return files, random.Random(0).sample(unique, min(QUESTIONS, len(unique)))


def words_of(question):
    return set(re.findall(r"\w{3,}", question.lower()))


def by_keywords(files, questions):
    lowered = {name: text.lower() for name, text in files.items()}
    for words in map(words_of, questions):
        counts = {name: [text.count(word) for word in words] for name, text in lowered.items()}
        yield sorted(files, key=lambda name: (sum(map(bool, counts[name])), sum(counts[name])), reverse=True)


def by_bm25(files, questions):
    with contextlib.closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE files USING fts5 (name, text)")
        index.executemany("INSERT INTO files VALUES (?, ?)", files.items())
        for words in map(words_of, questions):
            query = " OR ".join(f'"{word}"' for word in words) or '""'
            yield [name for (name,) in index.execute("SELECT name FROM files(?) ORDER BY rank", [query])]


async def by_ghostline(project, model, questions, **settings):
    async with bench_in(project, model, **settings) as bench:
        await bench.command("index", wait=True)
        async with bench.project.scope(None) as (scope, _):
            rankings = [await rank_files(scope, question, None, DEPTH) for question in questions]
            return [[scope.workspace.label(file.path) for file in ranking] for ranking in rankings]


def report(method, rankings, answers):
    places = [
        found.index(answer) + 1
        for found, answer in zip(rankings, answers, strict=True)
        if answer in found[:DEPTH]
    ]
    first, five = (sum(place <= most for place in places) / len(answers) for most in (1, 5))
    mrr = sum(1 / place for place in places) / len(answers)
    print(f"  {method}: first {first:.0%}, in the first five {five:.0%}, MRR@{DEPTH} {mrr:.2f}")


async def measure(project, model, package, embeddings):
    files, pairs = corpus(package)
    questions, answers = zip(*pairs, strict=True)
    write_tree(project, files)
    for name in files:
        os.utime(project / name, (0, 0))
    print(f"{package} {version(package)}: {len(files)} files, {len(pairs)} questions")
    report("Keyword search", by_keywords(files, questions), answers)
    report("BM25", by_bm25(files, questions), answers)
    report("Ghostline", await by_ghostline(project, model, questions), answers)
    if embeddings:
        report(
            "Ghostline with MiniLM",
            await by_ghostline(project, model, questions, embeddings="local"),
            answers,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=["textual", "pydantic", "hypothesis"])
    parser.add_argument("--embeddings", action="store_true")
    arguments = parser.parse_args()
    os.environ.setdefault("HF_HUB_CACHE", str(TOOLS / "huggingface"))
    with scratch() as (project, model):
        for package in arguments.packages:
            asyncio.run(measure(project / package, model, package, arguments.embeddings))


if __name__ == "__main__":
    main()
