"""The subcommands and their flags. `--help` needs nothing but this file."""

import argparse
from collections.abc import Sequence
from typing import Any

from ghostline_lsp import __version__

SETTING_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "--provider": ("provider", {"choices": ["anthropic", "openai", "ollama"]}),
    "--model": ("model", {"metavar": "NAME"}),
    "--base-url": ("baseUrl", {"metavar": "URL"}),
    "--api": ("api", {"choices": ["chat", "responses"]}),
    "--mode": ("mode", {"choices": ["agent", "ask", "plan", "edit"]}),
    "--strategy": ("strategy", {"choices": ["direct", "planned", "iterative", "parallel", "auto"]}),
    "--approval": ("approval", {"choices": ["auto", "write", "all"]}),
    "--sandbox": ("sandbox", {"choices": ["auto", "required", "off"]}),
    "--command-timeout": ("commandTimeout", {"metavar": "SECONDS", "type": float}),
    "--max-rounds": ("maxRounds", {"metavar": "N", "type": int}),
    "--context-tokens": ("contextTokens", {"metavar": "N", "type": int}),
}
RULE_KINDS = ("allow", "ask", "deny")
EXIT_CODES = "Exit codes: 0 done, 1 failed, 2 wrong usage, 3 stopped at a limit, 130 cancelled."


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "ghostline-lsp",
        description="A coding agent that lives in a language server. With no arguments, it serves LSP.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.add_argument("--stdio", action="store_true", help="serve LSP, as with no arguments")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, epilog=epilog, allow_abbrev=False)

    tour = command("try", "see Ghostline fix a sample project, in your editor")
    tour.add_argument(
        "--editor",
        type=_editor,
        choices=["neovim", "emacs", "helix", "vscode", "none"],
        help="by default, the first",
    )
    tour.add_argument("--scripted", action="store_true", help="play the tour even if there is a model")

    setup = command("setup", "set up a model; or with an editor's name, print how to add Ghostline to it")
    setup.add_argument("editor", nargs="?", type=_editor, choices=["neovim", "emacs", "helix", "vscode"])
    doctor = command("doctor", "check the settings, the model, the tools, the sandbox and the editors")
    doctor.add_argument("--prove", action="store_true", help="give the model a small real task, at its price")
    _add_settings(doctor)
    command("trust", "look at this project's settings, hooks and tools, and trust them")

    run = command("run", "do one task in the current folder", EXIT_CODES)
    run.add_argument("prompt", nargs="*", help="piped input goes with it, or stands for it")
    run.add_argument("--json", action="store_true", help="print one event a line, and nothing else")
    run.add_argument("--image", action="append", metavar="PATH", help="send this image with the prompt")
    run.add_argument(
        "--fail-on-reject", action="store_true", help="exit 1 if something needed a terminal's approval"
    )
    for talking in (run, command("chat", "talk to the agent in the terminal")):
        _add_resuming(talking)
        _add_settings(talking)

    _add_session_actions(command("sessions", "list, show, export, import or delete this folder's sessions"))

    undo = command("undo", "take back a run's changes, keeping your own")
    _add_session(undo)
    undo.add_argument("--run", metavar="ID", help="by default, the latest with changes left")
    undo.add_argument("--redo", action="store_true", help="take back an undo")

    replay = command("replay", "step through a stored session, with no model and no side effects")
    _add_session(replay)
    replay.add_argument("--round", type=int, metavar="N", help="print what the model was sent, as JSON")

    stats = command("stats", "tokens, cost, time and failures, by model and by tool")
    among = stats.add_mutually_exclusive_group()
    among.add_argument("--session", metavar="ID", help="of one session, instead of this folder")
    among.add_argument("--all", action="store_true", help="of every folder, and of deleted sessions")
    stats.add_argument("--days", type=float, metavar="N", help="of the last N days")
    stats.add_argument("--json", action="store_true")
    arguments, rest = parser.parse_known_args(words)
    # An unquoted prompt may have flags in its middle.
    if rest and (arguments.command != "run" or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if arguments.command == "run":
        arguments.prompt = " ".join([*arguments.prompt, *rest])
    return arguments


def _add_settings(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("settings")
    for flag, (key, options) in SETTING_FLAGS.items():
        group.add_argument(flag, dest=key, **options)
    for kind in RULE_KINDS:
        group.add_argument(f"--{kind}", action="append", metavar="RULE", help=f"add to rules.{kind}")
    group.add_argument("--set", action="append", metavar="KEY=VALUE", help="any other setting, as in TOML")


def _add_resuming(parser: argparse.ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("-c", "--continue", action="store_true", dest="resume", help="in the latest session")
    group.add_argument("-s", "--session", metavar="ID", help="in this session")


def _add_session(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="SESSION", help="by default, this folder's latest")


def _add_session_actions(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")
    parser.add_argument(
        "--moved", action="store_true", help="list those of folders that were renamed or deleted"
    )
    parser.set_defaults(words=[])
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    listing = actions.add_parser("list", help="the default; with words, only sessions that have them")
    listing.add_argument("words", nargs="*")
    listing.add_argument("--moved", action="store_true", default=argparse.SUPPRESS)
    show = actions.add_parser("show", help="the transcript")
    export = actions.add_parser("export", help="as Markdown, or as JSON that can be imported")
    for each in (listing, show, export):
        each.add_argument("--json", action="store_true", default=argparse.SUPPRESS)
    for each in (show, export):
        _add_session(each)
    actions.add_parser("import", help="from an export in JSON").add_argument("file")
    actions.add_parser("delete", help="for good").add_argument("session", metavar="SESSION")


def _editor(name: str) -> str:
    return {"nvim": "neovim", "hx": "helix", "code": "vscode"}.get(name.lower(), name.lower())
