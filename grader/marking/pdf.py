"""A PDF's pages as pictures, so that none of its scripts or links reach the browser.

They are drawn in a process of their own, which a damaged file may crash or hang at no cost to the app.
"""

import hashlib
import io
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import msgspec

PAGES_AT_ONCE = 3
LONGEST_SIDE = 1700  # pixels
MAX_SECONDS = 20
REMEMBERED = 40


class Pages(msgspec.Struct):
    pictures: list[bytes] = []  # PNG
    total: int = 0  # none if it could not be read


class Drawings:
    """Draws in the background and remembers the latest, so the next answer's PDF can be ready."""

    def __init__(self) -> None:
        self._threads, self._lock = ThreadPoolExecutor(2), threading.Lock()
        self._latest: dict[tuple[bytes, int], Future[Pages]] = {}

    def pages(self, document: bytes, first: int) -> Future[Pages]:
        key = hashlib.sha256(document).digest(), first
        with self._lock:
            known = self._latest.pop(key) if key in self._latest else None
            self._latest[key] = known or self._threads.submit(_draw_apart, document, first)
            if len(self._latest) > REMEMBERED:
                del self._latest[next(iter(self._latest))]
            return self._latest[key]


def _draw_apart(document: bytes, first: int) -> Pages:
    command = [sys.executable, "-m", __name__, str(first)]
    try:
        done = subprocess.run(command, input=document, capture_output=True, timeout=MAX_SECONDS, check=True)
    except subprocess.SubprocessError:
        return Pages()
    return msgspec.msgpack.decode(done.stdout, type=Pages)


def _draw(document: bytes, first: int) -> Pages:
    import pypdfium2

    pdf, pictures = pypdfium2.PdfDocument(document), []
    pdf.init_forms()  # or answers typed into a form's fields would not show
    for number in range(first, min(first + PAGES_AT_ONCE, len(pdf))):
        page, picture = pdf[number], io.BytesIO()
        page.render(scale=LONGEST_SIDE / max(page.get_size())).to_pil().save(picture, "PNG", compress_level=1)
        pictures.append(picture.getvalue())
    return Pages(pictures, len(pdf))


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.msgpack.encode(_draw(sys.stdin.buffer.read(), int(sys.argv[1]))))
