"""A file that is to be written. Data stays on disk until then, since it may be large."""

import hashlib
import io
from pathlib import Path
from typing import IO

from grader.course import notebook
from grader.limits import MB

Content = bytes | Path
Files = dict[str, Content]  # by name


def opened(content: Content) -> IO[bytes]:
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def read(content: Content) -> bytes:
    return content if isinstance(content, bytes) else content.read_bytes()


def digest(name: str, content: Content) -> str:
    """Unchanged by git's converting line ends, and by opening and saving a notebook."""
    found = hashlib.sha256()
    with opened(notebook.work_in(read(content)) if name.endswith(".ipynb") else content) as stream:
        while chunk := stream.read(MB):
            while chunk.endswith(b"\r") and (following := stream.read(MB)):
                chunk += following
            found.update(chunk.replace(b"\r\n", b"\n"))
    return found.hexdigest()[:32]
