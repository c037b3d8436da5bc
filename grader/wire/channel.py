"""Length-prefixed MessagePack over a socket."""

import socket
from collections.abc import Callable
from typing import Any

import msgspec

from grader.limits import MB

_encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder().decode


def frame(message: Any) -> bytes:
    body = _encode(message)
    return len(body).to_bytes(4, "big") + body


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

    def _fill(self, size: int) -> None:
        while len(self._buffer) < size:
            self._wait(False)
            if not (chunk := self.socket.recv(2**16)):
                raise EOFError
            self._buffer += chunk
