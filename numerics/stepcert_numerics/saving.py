"""The one way of writing a file: whole or not at all, and never over the user's work.

Each file carries a seal, which names its kind and holds a digest of the rest. So a file is replaced only if
stepcert wrote it, as the same kind, and nobody has changed it since. Call `require_writable` before long
work, and `save` after it.
"""

import os
import re
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from stepcert_numerics.file_kinds import PLOTS, Kind
from stepcert_theory.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DIGITS = 32
_SEAL = re.compile(rb"stepcert ([A-Za-z ]+) sealed ([0-9a-f]{%d})" % _DIGITS)
_TAIL_BYTES = 4096  # the seal is sought only here, so a huge file of the user's is never read


def save(path: Path, kind: Kind, content: str | bytes) -> None:
    require_writable(path, kind)
    write_whole(path, _sealed(content.encode() if isinstance(content, str) else content, kind))


def require_writable(path: Path | None, kind: Kind) -> None:
    if path and (reason := obstacle(path, kind)):
        raise InputError(f"cannot write {path}: {reason}")


def obstacle(path: Path, kind: Kind) -> str | None:
    """Why no file of this kind may be saved at `path`, and the mend."""
    if path.is_dir():
        return "it is a folder; give a file name"
    if path.exists() and (loss := _loss(path, kind)):
        return f"{loss}; move or delete it, or give another name"
    folder = path.resolve().parent if path.is_symlink() else path.parent
    if not folder.is_dir():
        return f"the folder {folder} does not exist; create it first"
    if not os.access(folder, os.W_OK):
        return f"the folder {folder} is read-only; give another"
    return None


def require_folder(folder: Path) -> None:
    """Refuse a folder for output that is not there and could not be made, or that is read-only."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file; give a folder for the output")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"the folder {nearest} is read-only; give another")


def require_writable_plot(path: Path | None) -> None:
    if path:
        require_writable(path, plot_kind(path))


def plot_kind(path: Path) -> Kind:
    if path.suffix.lower() not in PLOTS:
        raise InputError(f"cannot draw to {path}; end the name in .png, .svg or .pdf")
    return PLOTS[path.suffix.lower()]


def save_figure(figure: Figure, path: Path) -> None:
    kind, picture = plot_kind(path), BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    save(path, kind, picture.getvalue())


def write_whole(path: Path, content: bytes) -> None:
    """With no seal and no question asked: only for a cache, or a name that is known to be free."""
    target = path.resolve()  # a link stays a link
    scratch = target.with_name(f".stepcert-{os.urandom(8).hex()}")
    try:
        scratch.write_bytes(content)
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def _loss(path: Path, kind: Kind) -> str | None:
    """What speaks against replacing the file that is there."""
    if not path.is_file():
        return "it is not an ordinary file"
    if not os.access(path, os.W_OK):
        return "it is read-only"
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        tail = file.read()
    if not (seals := _SEAL.findall(tail)):
        is_free = not tail or kind.predates_seals(path)
        return None if is_free else f"it exists, and lacks the seal of a {kind.name} from stepcert"
    name, digest = seals[-1]
    if name.decode() != kind.name:
        return f"it is a {name.decode()}, not a {kind.name}"
    return None if _digest(path.read_bytes(), kind, digest) == digest else "it was edited after it was saved"


def _sealed(content: bytes, kind: Kind) -> bytes:
    blank = b"0" * _DIGITS
    digest = _digest(kind.embed(content, _seal(kind, blank)), kind, blank)
    return kind.embed(content, _seal(kind, digest))


def _seal(kind: Kind, digest: bytes) -> bytes:
    return b"stepcert %s sealed %s" % (kind.name.encode(), digest)


def _digest(whole: bytes, kind: Kind, carried: bytes) -> bytes:
    before, _, after = whole.rpartition(_seal(kind, carried))
    return sha256(before + b"\0" + after[kind.checksum_bytes :]).hexdigest()[:_DIGITS].encode()
