"""The least of a Modbus device: every register holds `value`."""
import grp
import os
import socket
import struct
import threading
import tty


def registers(request, value):
    count = struct.unpack(">H", request[4:6])[0]
    return request[:2] + bytes([2 * count]) + struct.pack(">H", value) * count


def with_checksum(frame):
    checksum = 0xFFFF
    for byte in frame:
        checksum ^= byte
        for _ in range(8):
            checksum = checksum >> 1 ^ (0xA001 if checksum & 1 else 0)
    return frame + struct.pack("<H", checksum)


class TcpDevice:
    def __init__(self):
        self.value, self.connections, self.mute = 42, 0, False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            connection = self.listener.accept()[0]
            self.connections += 1
            try:
                while (request := connection.recv(12, socket.MSG_WAITALL)) and not self.mute:
                    reply = registers(request[6:], self.value)
                    connection.sendall(request[:4] + struct.pack(">H", len(reply)) + reply)
            except ConnectionError:
                pass
            connection.close()


class SerialDevice:
    """On a pseudo-terminal that, like a real port, only the group dialout may open."""

    def __init__(self):
        self.controller, port = os.openpty()
        tty.setraw(port)
        self.path = os.ttyname(port)
        os.chown(self.path, 0, grp.getgrnam("dialout").gr_gid)
        os.chmod(self.path, 0o660)
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while request := os.read(self.controller, 8):
            os.write(self.controller, with_checksum(registers(request, 77)))
