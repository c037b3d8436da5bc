"""Length-prefixed MessagePack over a socket. The contents of large arrays follow their message, uncopied."""

import socket
from collections.abc import Callable
from typing import Any

import msgspec

from grader.limits import MB


class Bulk:
    """Bytes that travel after their message, which holds only their number."""

    def __init__(self, size: int, memory: Any = None) -> None:
        self.size, self.memory = size, memory


def frames(message: Any) -> list[Any]:
    """What to send, in order."""
    following = []

    def defer(bulk: Bulk) -> msgspec.msgpack.Ext:
        following.append(bulk.memory)
        return msgspec.msgpack.Ext(0, bulk.size.to_bytes(8, "big"))

    body = msgspec.msgpack.encode(message, enc_hook=defer)
    return [len(body).to_bytes(4, "big") + body, *following]


def frame(message: Any) -> bytes:
    return b"".join(frames(message))


def decode(body: bytes) -> Any:
    """A message. If bulks follow it, a tuple of them is added to its end, for `Channel.receive_bulk`."""
    bulks = []

    def expect(code: int, size: memoryview) -> Bulk:
        bulks.append(Bulk(int.from_bytes(size[:8], "big")))
        return bulks[-1]

    message = msgspec.msgpack.decode(body, ext_hook=expect)
    return [*message, tuple(bulks)] if bulks else message


class Oversized(Exception):
    pass


class Channel:
    """With `wait`, the socket never blocks: `wait(is_sending)` returns when it is ready, or raises."""

    def __init__(self, sock: socket.socket, wait: Callable[[bool], None] | None = None) -> None:
        self.socket = sock
        self.largest = 4096 * MB  # one message from the other side
        self.received = 0
        self._wait = wait or (lambda is_sending: None)
        self._buffer = bytearray()
        sock.setblocking(wait is None)

    def send(self, message: Any) -> None:
        self.send_frames(frame(message))

    def send_frames(self, frames: bytes) -> None:
        rest = memoryview(frames)
        while rest:
            try:
                rest = rest[self.socket.send(rest) :]
            except BlockingIOError:
                self._wait(True)

    def receive(self) -> Any:
        return decode(self.receive_body())

    def receive_body(self) -> bytes:
        self._fill(4)
        end = 4 + int.from_bytes(self._buffer[:4], "big")
        if end > self.largest:
            raise Oversized
        self._fill(end)
        self.received += end
        whole, self._buffer = self._buffer, self._buffer[end:]
        return memoryview(whole)[4:end].tobytes()

    def receive_bulk(self, bulk: Bulk) -> None:
        bulk.memory = bytearray(bulk.size)
        early, self._buffer = self._buffer[: bulk.size], self._buffer[bulk.size :]
        bulk.memory[: len(early)] = early
        rest = memoryview(bulk.memory)[len(early) :]
        while rest:
            self._wait(False)
            if not (count := self.socket.recv_into(rest)):
                raise EOFError
            rest = rest[count:]

    def _fill(self, size: int) -> None:
        while len(self._buffer) < size:
            self._wait(False)
            if not (chunk := self.socket.recv(2**16)):
                raise EOFError
            self._buffer += chunk
