"""What a file's name says of its content."""

import re
from typing import Literal

Kind = Literal["source", "notebook", "zip", "tar", "packed", "document", "data"]

CODE: tuple[Kind, ...] = ("source", "notebook", "zip", "tar")  # these are read for answers
# Browsers and LMSs number a copy before its last suffix, as in hw.tar-1.gz. The first match counts.
ENDINGS: dict[Kind, str] = {
    "source": r"\.py(\.txt)?",
    "notebook": r"\.ipynb([^./]*\.(json|txt))?",
    "zip": r"\.zip(\.txt)?",
    "data": r"\.(pth?|ckpt)\.tar|(\.(csv|tsv|txt|jsonl?|npy|pkl|bin)|ubyte)\.(gz|bz2|xz|zst)",
    "tar": r"\.(tar|tgz|tbz2?|txz|tar[^./]*\.(gz|bz2|xz))",
    "packed": r"\.(rar|7z|gz|bz2|xz|zst|zipx)",
    "document": r"\.(pdf|docx?|odt|rtf|pages|html?|webloc|url|lnk|gdoc)",
}
IMAGES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
_PATTERNS = {kind: re.compile(rf"(?:{ending})$", re.IGNORECASE) for kind, ending in ENDINGS.items()}


def kind_of(name: str) -> Kind:
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.search(name)), "data")
