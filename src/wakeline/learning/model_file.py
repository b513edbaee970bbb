"""The container of every model and route map: one zip with a JSON manifest and named members."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from compression import zstd
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeline.atomic import atomic_output, check_model_path
from wakeline.errors import WakelineError

MANIFEST = "manifest.json"
MAX_UNPACKED_BYTES = 1 << 30  # ten times ResNet50, the largest model; stops zip bombs

Member = bytes | NDArray[Any]

# What the zip, JSON and NumPy readers, and code that interprets a manifest, raise on wrong content.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True)
class ModelFile:
    """A file's content: ``manifest`` holds JSON values, ``members`` hold bytes or arrays."""

    manifest: dict[str, Any]
    members: dict[str, bytes]

    def array(self, name: str) -> NDArray[Any]:
        """The member that was saved as an array."""
        array: NDArray[Any] = np.lib.format.read_array(
            io.BytesIO(self.members[name]), allow_pickle=False
        )
        return array


def save_model(
    path: str | os.PathLike[str],
    kind: str,
    manifest: Mapping[str, Any],
    members: Mapping[str, Member],
    version: int = 1,
) -> None:
    """Write a file atomically. Equal content gives equal bytes.

    ``kind`` names the file in messages, such as "route map". Arrays are stored as ``.npy``.
    """
    header = {**manifest, "kind": kind, "format_version": version}
    entries = {MANIFEST: json.dumps(header, indent=1, allow_nan=False).encode()}
    entries |= {name: _as_bytes(members[name]) for name in sorted(members)}
    with (
        atomic_output(check_model_path(path)) as temporary,
        zipfile.ZipFile(temporary, "w") as archive,
    ):
        for name, content in entries.items():
            entry = zipfile.ZipInfo(name)  # dated 1980, not now
            entry.create_system = 3  # the same on Windows
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


@contextmanager
def open_model(path: str | os.PathLike[str], kind: str, version: int = 1) -> Iterator[ModelFile]:
    """Read a file of this ``kind``, whose format has this ``version`` or an earlier one.

    Build the model inside the ``with`` block: a missing key or a wrong value met there is
    reported as a damaged file, in one sentence.
    """
    if not isinstance(path, str | os.PathLike):
        raise WakelineError(f"Give a {kind} or the path of one, not a {type(path).__name__}.")
    path = Path(path).expanduser()
    if not path.is_file():
        raise WakelineError(f"There is no {kind} at {path}; check the path.")
    if path.suffix.lower() == ".geojson":
        raise WakelineError(f"{path} is no {kind}; `routes learn --from` makes a map of GeoJSON.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError("too large once unpacked")
            manifest = json.loads(_unpack(archive, MANIFEST))
            _check_header(manifest, path, kind, version)
            members = {n: _unpack(archive, n) for n in archive.namelist() if n != MANIFEST}
        yield ModelFile(manifest, members)
    except WakelineError:
        raise
    except PermissionError as error:
        raise WakelineError(f"Cannot read {path}; check its permissions.") from error
    except _DAMAGE as error:
        raise WakelineError(
            f"{path} is damaged or is not a Wakeline {kind}; copy or build it again."
        ) from error


def _check_header(manifest: Mapping[str, Any], path: Path, kind: str, version: int) -> None:
    if manifest.get("kind", kind) != kind:
        raise WakelineError(f"{path} is a {manifest['kind']}; give a {kind} here.")
    if manifest["format_version"] > version:
        raise WakelineError(
            f"{path} has format version {manifest['format_version']} and this Wakeline reads "
            f"up to {version}; upgrade Wakeline."
        )


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    # An explicit size also bounds a member that lies about its length.
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)


def _as_bytes(member: Member) -> bytes:
    if isinstance(member, bytes):
        return member
    buffer = io.BytesIO()
    np.save(buffer, np.asarray(member, order="C"), allow_pickle=False)
    return buffer.getvalue()
