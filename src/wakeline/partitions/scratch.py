"""A private folder for the partitions of one run."""

import os
import shutil
import tempfile
import uuid
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

_PREFIX = "wakeline-parts-"


class Scratch:
    """Made on first use and removed on closing. What a killed run left, the next one removes."""

    def __init__(self, parent: str | os.PathLike[str] | None) -> None:
        self.parent = Path(parent or tempfile.gettempdir()).expanduser().absolute()
        self._folder = self.parent / f"{_PREFIX}{uuid.uuid4().hex}"
        self._remove: weakref.finalize[Any, Any] | None = None

    def path(self, name: str) -> Path:
        if self._remove is None:
            from filelock import FileLock

            self.parent.mkdir(parents=True, exist_ok=True)
            # The lock comes before the folder and ends with the process, however that ends.
            for folder in self.parent.glob(f"{_PREFIX}{'[0-9a-f]' * 32}"):
                with suppress(OSError):  # in use, or another user's
                    _remove(folder, FileLock(f"{folder}.lock").acquire(timeout=0).lock)
            lock = FileLock(f"{self._folder}.lock", thread_local=False)
            lock.acquire()
            self._remove = weakref.finalize(self, _remove, self._folder, lock)
            self._folder.mkdir(mode=0o700)
        return self._folder / name

    def close(self) -> None:
        if self._remove is not None:
            self._remove()


def _remove(folder: Path, lock: Any) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)
