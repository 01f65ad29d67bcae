"""The kinds of file that stepcert writes, and where each format has room for a seal near its end."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32


@dataclass(frozen=True)
class Kind:
    name: str
    embed: Callable[[bytes, bytes], bytes]  # of the content and the seal
    checksum_bytes: int = 0  # that follow the seal and depend on it
    predates_seals: Callable[[Path], bool] = lambda path: False  # ours, though it has no seal


def _last_line(template: bytes) -> Callable[[bytes, bytes], bytes]:
    return lambda content, seal: content + template % seal + b"\n"


def _last_key(document: bytes, seal: bytes) -> bytes:
    return document.rstrip().removesuffix(b"}").rstrip() + b',\n "seal": "%s"\n}\n' % seal


def _last_column(table: bytes, seal: bytes) -> bytes:
    """CSV has no comments, so the seal is the one entry of a further column."""
    header, *rows = table.splitlines()
    return b"\r\n".join([header + b",seal", *(row + b"," for row in rows)]) + seal + b"\r\n"


def _zip_comment(archive: bytes, seal: bytes) -> bytes:
    return archive[:-2] + len(seal).to_bytes(2, "little") + seal


def _png_text(image: bytes, seal: bytes) -> bytes:
    text = b"Comment\0" + seal
    chunk = len(text).to_bytes(4) + b"tEXt" + text + crc32(b"tEXt" + text).to_bytes(4)
    return image[:-12] + chunk + image[-12:]  # the closing chunk has 12 bytes


def _pdf_comment(document: bytes, seal: bytes) -> bytes:
    body, keyword, end = document.rpartition(b"startxref")
    return body + b"% " + seal + b"\n" + keyword + end


def _is_first_certificate(path: Path) -> bool:
    opening = '{\n "format": "stepcert-certificate",\n "version": 1,\n'
    try:
        with path.open(encoding="ascii") as file:
            if file.read(len(opening)) != opening:
                return False
            text = opening + file.read()
        document = json.loads(text)
        is_plain = len(document) == 3 and all(len(entry) == 3 for entry in document["certificates"])
    except KeyError, RecursionError, TypeError, ValueError:
        return False
    return is_plain and text == json.dumps(document, indent=1) + "\n"


def _is_first_tracker(path: Path) -> bool:
    from zipfile import BadZipFile, ZipFile

    try:
        with ZipFile(path) as archive:
            names = {name.removesuffix(".npy") for name in archive.namelist()}
    except BadZipFile:
        return False
    return "stepcert_tracker" in names and names <= _FIRST_TRACKER_ARRAYS


_FIRST_TRACKER_ARRAYS = {
    "stepcert_tracker",
    "joint",
    "waiting",
    "n",
    "stride",
    "origin",
    "unit",
    "centre",
    "squares",
    "weighted",
    "marks",
    "products",
}
_MARKUP_COMMENT = _last_line(b"<!-- %s -->")

CERTIFICATE = Kind("certificate", _last_key, predates_seals=_is_first_certificate)
TRACKER = Kind("tracker", _zip_comment, predates_seals=_is_first_tracker)
LEAN = Kind("Lean file", _last_line(b"-- %s"))
REPORT = Kind("report", _MARKUP_COMMENT)
LATEX = Kind("LaTeX table", _last_line(b"%% %s"))
CSV = Kind("CSV table", _last_column)
PLOTS = {
    ".png": Kind("PNG plot", _png_text, checksum_bytes=4),
    ".svg": Kind("SVG plot", _MARKUP_COMMENT),
    ".pdf": Kind("PDF plot", _pdf_comment),
}
