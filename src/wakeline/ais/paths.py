"""Which files the user means by paths, folders and globs."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePath

from wakeline.errors import WakelineError

STDIN = Path("-")

# Kinds of file that lie beside data and never hold positions.
_DOCUMENT = re.compile(
    r"\.(?:md|rst|pdf|docx?|odt|rtf|pptx?|html?|png|jpe?g|gif|svg|tiff?|mp4|pyc?|ipynb|r|m|js|css|"
    r"sh|bat|ps1|ya?ml|toml|ini|cfg|url|lnk|lock|crc|md5|sha\d+|prj|cpg|qg[sz]|model|routes|"
    r"checkpoint)$",
    re.IGNORECASE,
)
_HIDDEN = (".", "~$", "__MACOSX", "_SUCCESS", "_metadata", "_common_metadata", "Thumbs.db")


def find_paths(
    patterns: Iterable[str | os.PathLike[str]], remedy: str = "give AIS files, folders or globs"
) -> dict[Path, bool]:
    """Every file or pipe meant, once, and whether it only turned up in a folder or glob."""
    found: dict[Path, tuple[Path, bool]] = {}
    for pattern in patterns:
        path = Path(pattern).expanduser()
        if path == STDIN or path.is_file() or path.is_fifo():
            found[path.resolve()] = path, False
            continue
        if path.exists() and not path.is_dir():
            raise WakelineError(f"{path} is a device; save the data to a file first.")
        # Path.glob takes no absolute patterns.
        matches = [path] if path.is_dir() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        files = [file for match in sorted(map(Path, matches)) for file in _files_under(match)]
        if not files:
            problem = "holds no files" if matches else "was not found"
            raise WakelineError(f"{pattern} {problem}; {remedy}.")
        for file in files:
            found.setdefault(file.resolve(), (file, True))
    return dict(found.values())


def is_hidden(path: PurePath) -> bool:
    return any(part.startswith(_HIDDEN) for part in path.parts)


def is_document(name: str) -> bool:
    return bool(_DOCUMENT.search(name))


def _files_under(path: Path, above: frozenset[Path] = frozenset()) -> list[Path]:
    """Links to folders are followed, though not round in a circle."""
    if path.is_symlink() and not path.exists():
        raise WakelineError(f"{path} is a link to something that is not there.")
    if not path.is_dir():
        return [path] if path.is_file() else []
    if (real := path.resolve()) in above:
        return []
    try:
        inside = sorted(path.iterdir())
    except OSError as error:
        raise WakelineError(f"Cannot read the folder {path}: {error.strerror}.") from error
    shown = (entry for entry in inside if not entry.name.startswith(_HIDDEN))
    return [file for entry in shown for file in _files_under(entry, above | {real})]
