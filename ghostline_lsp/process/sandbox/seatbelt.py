"""The sandbox on macOS. It has not been run there, and cannot mount unsaved text."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ghostline_lsp.process.sandbox.fence import Fence

BASE = """\
(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-read*)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))
(allow file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/ptmx") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))"""
LOOPBACK = """\
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))"""
"""For tests that start their own server. macOS has one loopback for all, so this opens the machine's too."""
NETWORK = """\
(allow system-socket)
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.networkd")
  (global-name "com.apple.trustd.agent"))"""
# A rule for one operation beats a later one for its family, so what lifts HIDDEN names the operation too.
READ_ONLY = "(allow file-read* file-read-data {0}) (deny file-write* {0})"
WRITABLE = "(allow file-read* file-read-data file-write* {0})"
HIDDEN = "(deny file-read-data file-write* {0})"
PINNED = "(deny file-write-unlink {0})"
CS_DARWIN_USER_TEMP_DIR = 65537


def command(program: str, fence: Fence, argv: Sequence[str]) -> list[str]:
    temp = fence.temp / "tmp"
    rules = [(path, READ_ONLY) for path in (*fence.read_only, *fence.locked)]
    rules += [(path, WRITABLE) for path in (temp, *_darwin_temp(), *fence.writable)]
    rules += [(path, HIDDEN) for path in fence.hidden]
    profile = [BASE, NETWORK] if fence.network else [BASE, LOOPBACK]
    # The last rule that matches decides. Paths travel as parameters, so none can be read as a rule.
    parameters = []
    for number, (path, rule) in enumerate(sorted(rules, key=lambda rule: len(rule[0].parts))):
        profile.append(rule.format(f'(subpath (param "PATH{number}"))'))
        parameters.append(f"-DPATH{number}={path}")
    for number, path in enumerate(fence.pinned):
        profile.append(PINNED.format(f'(literal (param "PINNED{number}"))'))
        parameters.append(f"-DPINNED{number}={path}")
    return [program, "-p", "\n".join(profile), *parameters, "--", "/usr/bin/env", f"TMPDIR={temp}", *argv]


def _darwin_temp() -> list[Path]:
    """Apple's own tools, such as `xcrun` and `mktemp`, use this folder whatever TMPDIR says."""
    folder = None
    if sys.platform == "darwin":
        folder = os.confstr(CS_DARWIN_USER_TEMP_DIR)
    return [Path(folder).resolve()] if folder else []
