"""Open a tar that may be compressed, in bounded time and memory. Nothing is extracted."""

import bz2
import gzip
import io
import lzma
import tarfile
from collections.abc import Callable
from typing import IO, Any

DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
}
MAX_HEADER_BYTES = 8192  # tarfile takes quadratic time over a long one


class _Unpacked(io.BytesIO):
    index_left: int | None = None  # set while the headers are read

    def read(self, size: int | None = -1) -> bytes:
        if self.index_left is not None:
            if size is None or not 0 <= size <= min(MAX_HEADER_BYTES, self.index_left):
                raise ValueError("the list of its files is too long")
            self.index_left -= size
        return super().read(size)


def unpacked(stream: IO[bytes], limit: int) -> bytes:
    """At most `limit` bytes of the plain tar. A compressed one cannot be read in any other order."""
    decompress = DECOMPRESSORS.get(stream.read(2))
    stream.seek(0)
    try:
        return (decompress(stream) if decompress else stream).read(limit)
    except (OSError, lzma.LZMAError) as error:
        raise ValueError(str(error)) from None


def open_tar(data: bytes, max_index_bytes: int) -> tuple[tarfile.TarFile, int]:
    """The archive with its members listed, and the size of their headers."""
    content = _Unpacked(data)
    content.index_left = max_index_bytes
    archive = tarfile.TarFile(fileobj=content, errors="replace")
    archive.getmembers()
    index_bytes, content.index_left = max_index_bytes - content.index_left, None
    return archive, index_bytes
