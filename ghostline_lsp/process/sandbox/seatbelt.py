"""The sandbox on macOS. It has not been run there, and cannot mount unsaved text."""

from collections.abc import Sequence

from ghostline_lsp.process.sandbox.fence import Fence

BASE = """\
(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-read*)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/ptmx") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))"""
NETWORK = """\
(allow system-socket)
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.networkd")
  (global-name "com.apple.trustd.agent"))"""
READ_ONLY = "(allow file-read* {0}) (deny file-write* {0})"
WRITABLE = "(allow file-read* file-write* {0})"
HIDDEN = "(deny file-read-data file-write* {0})"


def command(program: str, fence: Fence, argv: Sequence[str]) -> list[str]:
    temp = fence.temp / "tmp"
    rules = [(path, READ_ONLY) for path in fence.read_only]
    rules += [(path, WRITABLE) for path in (temp, *fence.writable)]
    rules += [(path, HIDDEN) for path in fence.hidden]
    profile = [BASE, NETWORK] if fence.network else [BASE]
    # The last rule that matches decides. Paths travel as parameters, so none can be read as a rule.
    parameters = []
    for number, (path, rule) in enumerate(sorted(rules, key=lambda rule: len(rule[0].parts))):
        profile.append(rule.format(f'(subpath (param "PATH{number}"))'))
        parameters.append(f"-DPATH{number}={path}")
    return [program, "-p", "\n".join(profile), *parameters, "--", "/usr/bin/env", f"TMPDIR={temp}", *argv]
