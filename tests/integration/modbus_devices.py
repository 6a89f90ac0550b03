"""Modbus devices on loopback or a pseudo-terminal, whose replies a test may spoil. They use no Modbus library."""
import contextlib
import os
import select
import socket
import struct
import threading
import time
import tty
from collections import namedtuple

Asked = namedtuple("Asked", "number unit function address count on_connection time")


def crc_step(value):
    for _ in range(8):
        value = value >> 1 ^ (0xA001 if value & 1 else 0)
    return value


CRC_TABLE = [crc_step(byte) for byte in range(256)]


def with_crc(body):
    value = 0xFFFF
    for byte in body:
        value = value >> 8 ^ CRC_TABLE[(value ^ byte) & 0xFF]
    return body + value.to_bytes(2, "little")


def registers_of(layout, *values):
    packed = struct.pack(">" + layout, *values)
    return [int.from_bytes(packed[at:at + 2], "big") for at in range(0, len(packed), 2)]


def listening(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


def connection_age(peer):
    """In seconds by the kernel's count, which does not wait for a thread to run. Only until something is sent."""
    [tcpi_last_data_sent] = struct.unpack("44xI", peer.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 48))
    return tcpi_last_data_sent / 1000


class Device:
    """Serves `memory`, {address: word}, as every table of every unit, and refuses other addresses.

    `spoil(asked, reply)` returns what is sent instead of the reply: bytes, or an iterable of them.
    """

    def __init__(self, memory, spoil=None):
        self.memory = memory
        self.spoil = spoil or (lambda asked, reply: reply)
        self.longest_read = 2000
        self.asked = []

    def exception(self, asked, reply, code):
        body = bytes([asked.unit, asked.function | 0x80, code])
        return self.frame(reply, body)

    def frame(self, request, body):
        return with_crc(body)

    def body_for(self, asked):
        words = [self.memory.get(asked.address + step) for step in range(asked.count)]
        code = 1 if asked.function > 4 else 3 if asked.count > self.longest_read else 2 if None in words else 0
        if code:
            return bytes([asked.unit, asked.function | 0x80, code])
        if asked.function <= 2:
            data = sum((word & 1) << place for place, word in enumerate(words)).to_bytes(-(-len(words) // 8), "little")
        else:
            data = struct.pack(f">{len(words)}H", *words)
        return bytes([asked.unit, asked.function, len(data)]) + data

    def handle(self, request, body_at, on_connection, send):
        asked = Asked(len(self.asked), *struct.unpack_from(">BBHH", request, body_at), on_connection, time.monotonic())
        self.asked.append(asked)
        self.last_request = request
        sent = self.spoil(asked, self.frame(request, self.body_for(asked)))
        for part in [sent] if isinstance(sent, bytes) else sent:
            send(part)


class NetworkDevice(Device):
    """`transport` is tcp or rtu_over_tcp. A `spoil` that raises ConnectionError hangs up."""

    def __init__(self, memory, spoil=None, transport="tcp", host="127.0.0.1", deaf_for=0, port=0):
        super().__init__(memory, spoil)
        self.transport, self.host, self.deaf_for = transport, host, deaf_for
        self.port, self.peers, self.connections, self.overlaps = port, [], 0, 0
        self.switch_on()
        self.link = f'{transport}: "{f"[{host}]" if ":" in host else host}:{self.port}"'

    def frame(self, request, body):
        return request[:4] + len(body).to_bytes(2, "big") + body if self.transport == "tcp" else with_crc(body)

    def switch_on(self):
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        self.listener = socket.create_server((self.host, self.port), family=family)
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, args=[self.listener], daemon=True).start()

    def switch_off(self):
        for end in [self.listener, *self.peers]:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                peer = listener.accept()[0]
                self.overlaps += any(map(self.still_open, self.peers))
                self.connections += 1
                self.peers.append(peer)
                threading.Thread(target=self.converse, args=[peer], daemon=True).start()

    @staticmethod
    def still_open(peer):
        with contextlib.suppress(OSError):
            return peer.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1) == b"\x01"
        return False

    def converse(self, peer):
        size, served = 12 if self.transport == "tcp" else 8, 0
        with peer, contextlib.suppress(OSError):
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while len(request := peer.recv(size)) == size:
                if served or connection_age(peer) >= self.deaf_for:
                    self.handle(request, 6 if size == 12 else 0, served, peer.sendall)
                    served += 1


class SerialDevice(Device):
    """Its port is the link `path`, as under /dev/serial/by-id."""

    def __init__(self, memory, path, spoil=None, settings="baud: 115200"):
        super().__init__(memory, spoil)
        self.path = path
        self.link = f"serial: {{device: {path}, parity: none, {settings}}}"
        self.plug_in()

    def plug_in(self):
        self.bus, self.port = os.openpty()
        tty.setraw(self.port)
        self.path.symlink_to(os.ttyname(self.port))
        self.plugged = True
        self.thread = threading.Thread(target=self.listen, daemon=True)
        self.thread.start()

    def unplug(self):
        self.plugged = False
        self.thread.join()
        self.path.unlink()
        os.close(self.bus)
        os.close(self.port)

    def send(self, data):
        os.write(self.bus, data)

    def listen(self):
        heard = b""
        while self.plugged:
            if select.select([self.bus], [], [], 0.1)[0]:
                heard += os.read(self.bus, 256)
            while len(heard) >= 8:
                assert with_crc(heard[:6]) == heard[:8]
                self.handle(heard[:8], 0, 0, self.send)
                heard = heard[8:]
