"""Watches folders with inotify, so that a snapshot can skip those that did not change.

Linux queues its event before the write returns, so none arrives late. Other systems get no watches.
"""

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ghostline_lsp.workspace.paths import within

if TYPE_CHECKING:
    from inotify_simple import INotify

LOCAL_FILE_SYSTEMS = frozenset({"btrfs", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"})
"""Another, such as NFS or a virtual machine's share, can be written without this kernel's knowledge."""
WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
SHARE_OF_WATCHES = 0.25
"""The editor needs some too."""


class Watcher:
    """Blocking."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kernel: INotify | None = None
        self._room = 0.0
        self._quiet: set[int] = set()
        self._is_local: dict[int, bool] = {}
        if sys.platform == "linux":
            import inotify_simple

            with suppress(OSError):
                self._room = int(WATCH_LIMIT.read_text()) * SHARE_OF_WATCHES
                self._kernel = inotify_simple.INotify()

    def watch(self, folder: str) -> int | None:
        """Returns the watch, which `quiet` lists until the first write in the folder. None if it failed."""
        with self._lock, suppress(OSError):
            if self._kernel and len(self._quiet) < self._room and self._hears_all_of(folder):
                from inotify_simple import flags

                names = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
                contents = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE  # the last is for mapped files
                watch: int = self._kernel.add_watch(folder, names | contents | flags.ONESHOT)
                self._quiet.add(watch)
                return watch
        return None

    def quiet(self) -> frozenset[int]:
        with self._lock:
            for event in self._kernel.read(timeout=0) if self._kernel else ():
                if event.wd < 0:  # the queue overflowed, and notices were lost
                    self._quiet.clear()
                self._quiet.discard(event.wd)
            return frozenset(self._quiet)

    def close(self) -> None:
        with self._lock:
            if self._kernel:
                self._kernel.close()
            self._kernel, self._quiet = None, set()

    def _hears_all_of(self, folder: str) -> bool:
        if (device := os.lstat(folder).st_dev) not in self._is_local:
            import psutil

            above = [each for each in psutil.disk_partitions(all=True) if within(folder, each.mountpoint)]
            above.sort(key=lambda each: len(each.mountpoint))
            self._is_local[device] = bool(above) and above[-1].fstype in LOCAL_FILE_SYSTEMS
        return self._is_local[device]
