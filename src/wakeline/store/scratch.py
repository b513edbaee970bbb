"""A private folder for the partitions of one run."""

import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from wakeline.atomic import check_folder
from wakeline.errors import WakelineError

_PREFIX = "wakeline-parts-"


class Scratch:
    """Made on first use and removed on closing. What a killed run left, the next one removes."""

    def __init__(self, parent: str | os.PathLike[str] | None) -> None:
        self._given = check_folder(parent, "--work-dir").absolute() if parent else None
        self._name = f"{_PREFIX}{uuid.uuid4().hex}"
        self._at_exit: weakref.finalize[Any, Any] | None = None

    @cached_property
    def parent(self) -> Path:
        """Looked for only when needed: small inputs work where nothing is writable."""
        try:
            return self._given or Path(tempfile.gettempdir()).absolute()
        except FileNotFoundError as error:
            raise WakelineError(
                "This input needs room on disk and no temporary folder is writable; give "
                "--work-dir."
            ) from error

    def path(self, name: str) -> Path:
        own = self.parent / self._name
        if self._at_exit is None:
            from filelock import FileLock

            self.parent.mkdir(parents=True, exist_ok=True)
            # The lock comes before the folder and ends with the process, however that ends.
            for folder in self.parent.glob(f"{_PREFIX}{'[0-9a-f]' * 32}"):
                with suppress(OSError):  # in use, or another user's
                    _remove(folder, FileLock(f"{folder}.lock").acquire(timeout=0).lock)
            self._lock = FileLock(f"{own}.lock", thread_local=False)
            # Arranged before anything is made, since a signal can come between any two lines.
            self._at_exit = weakref.finalize(self, _remove, own, self._lock)
            self._lock.acquire()
            own.mkdir(mode=0o700)
        return own / name

    def remove(self, pattern: str) -> None:
        if self._at_exit is not None:
            for path in (self.parent / self._name).glob(pattern):
                path.unlink()

    def close(self) -> None:
        if self._at_exit is not None and self._at_exit.alive:
            _remove(self.parent / self._name, self._lock)
            self._at_exit.detach()  # only now, so that an interrupted removal is finished at exit


@contextmanager
def writing_work_file(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("wb") as file:
            yield file
    except OSError as error:
        raise WakelineError(
            f"Cannot keep partitions in {path.parent.parent} ({error.strerror or error}); give "
            "--work-dir a folder with room for 120 bytes a position."
        ) from error


@contextmanager
def reading_work_file(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise WakelineError(
            f"Cannot read {path} ({error.strerror}); --work-dir must stay in place during the "
            "run, and every worker must see it under the same path."
        ) from error


def _remove(folder: Path, lock: Any) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()
