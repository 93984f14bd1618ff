"""The command line. It imports only the front end that was asked for."""

import gc
import sys
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    # VS Code's language client adds the second of these by itself.
    if all(word == "--stdio" or word.startswith("--clientProcessId=") for word in words):
        gc.set_threshold(*gc.get_threshold()[:2], 100)  # a full collection stalls the editor: make them rare
        from ghostline_lsp.server.app import serve

        return serve()

    from ghostline_lsp.terminal.arguments import parse

    arguments = parse(words)

    from importlib import import_module

    from ghostline_lsp.terminal.process import run_to_the_end

    module = "tour.tour" if arguments.command == "try" else f"terminal.commands.{arguments.command}"
    return run_to_the_end(import_module(f"ghostline_lsp.{module}").main(arguments))
