"""Outputs appear whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wakeline.errors import WakelineError


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Refuse an output path that cannot work, before any time is spent on its content."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise WakelineError(f"{path} is a folder; give the name of a file to write.")
    if not path.parent.is_dir():
        raise WakelineError(f"Cannot write {path}: create the folder {path.parent} first.")
    if path.exists() and not path.is_file():
        raise WakelineError(f"{path} is not an ordinary file; give the name of a file to write.")
    if not os.access(folder := path.resolve().parent, os.W_OK):
        raise WakelineError(f"Cannot write {path}: {folder} is read-only; give another place.")
    return path


def check_folder(path: str | os.PathLike[str], option: str) -> Path:
    """Refuse a folder that can be neither written to nor made. Nothing is made yet."""
    path = Path(path).expanduser()
    nearest = next((each for each in (path, *path.absolute().parents) if each.exists()), path)
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise WakelineError(
            f"Cannot use {path} as a folder: {nearest} is "
            f"{'read-only' if nearest.is_dir() else 'not a folder'}; give another with {option}."
        )
    return path


def check_not_among(output: str | os.PathLike[str] | None, inputs: Iterable[Path]) -> None:
    files = filter(os.path.isfile, map(Path.expanduser, inputs))
    if output and (path := Path(output).expanduser()).is_file() and any(map(path.samefile, files)):
        raise WakelineError(f"{output} is one of the inputs; write the result somewhere else.")


def check_page_path(path: str | os.PathLike[str]) -> Path:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise WakelineError(f"The report is a web page; end {path} in .html.")
    return check_writable(path)


def check_model_path(path: str | os.PathLike[str]) -> Path:
    if Path(path).suffix.lower() in (".csv", ".parquet", ".geojson", ".gpkg", ".html"):
        raise WakelineError(
            f"A model or route map has a format of its own, so end {path} in .model or .routes; "
            "`wakeline routes export` turns a map into GeoJSON or a table."
        )
    return check_writable(path)


@contextmanager
def atomic_output(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a hidden path beside `path`, which replaces it if the block succeeds.

    The draft's name is fixed, so the next run overwrites whatever a killed one left.
    """
    from filelock import FileLock, Timeout

    path = check_writable(path).resolve()
    draft = path.with_name(f".{path.stem}.draft{path.suffix}")
    lock = draft.with_name(f"{draft.name}.lock")
    try:
        with FileLock(lock, timeout=0):
            try:
                yield draft
                if path.exists():
                    draft.chmod(path.stat().st_mode)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
        lock.unlink(missing_ok=True)
    except Timeout as error:
        raise WakelineError(
            f"Another run is writing {path}; wait, or pick another name."
        ) from error
    except BaseException as error:
        with suppress(OSError):  # the first error is the one to report
            lock.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise WakelineError(f"Could not write {path}: {error.strerror or error}.") from error
        raise
