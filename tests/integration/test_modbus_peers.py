"""Polling pymodbus, a server that others wrote, and agreeing with mbpoll, a client that others wrote."""
import contextlib
import re
import struct
import subprocess
import sys

import pytest

from modbus_devices import listening, registers_of
from programs import eventually, free_port, millwatch_json

UNIT = 7
FLOATS, LONGS = [1234.5, -0.015625, 3e9], [-70000, 123456789]
WORDS = registers_of("3f2ih", *FLOATS, *LONGS, -200) + registers_of("dq", 0.1, -2**40) + registers_of("6s", b"P2-18")
WORDS += list(range(1000, 1300))
BITS = [number % 3 == 0 for number in range(21)]

SERVER = f"""
import asyncio, sys
import pymodbus
from pymodbus.datastore import ModbusSequentialDataBlock as Block, ModbusServerContext, ModbusSlaveContext

if hasattr(pymodbus, "FramerType"):  # Debian 13
    from pymodbus.server import ModbusSerialServer, ModbusTcpServer
    RTU, SOCKET = pymodbus.FramerType.RTU, pymodbus.FramerType.SOCKET
else:
    from pymodbus.server.async_io import ModbusSerialServer, ModbusTcpServer
    from pymodbus.transaction import ModbusRtuFramer as RTU, ModbusSocketFramer as SOCKET

async def serve(transport, place):
    words, bits = {WORDS}, {BITS}
    unit = ModbusSlaveContext(hr=Block(1, words), ir=Block(1, words[::-1]), co=Block(1, bits),
                              di=Block(1, [not bit for bit in bits]))
    context = ModbusServerContext({{{UNIT}: unit}}, single=False)
    if transport == "serial":
        server = ModbusSerialServer(context, framer=RTU, port=place, baudrate=115200)
        await (server.start() if hasattr(server, "start") else server.listen())
        print("ready", flush=True)
    else:
        framer = SOCKET if transport == "tcp" else RTU
        reuse = {{}} if hasattr(pymodbus, "FramerType") else {{"allow_reuse_address": True}}
        await ModbusTcpServer(context, framer=framer, address=("127.0.0.1", int(place)), **reuse).serve_forever()
    await asyncio.Future()

asyncio.run(serve(*sys.argv[1:]))
"""


@pytest.fixture
def start():
    with contextlib.ExitStack() as cleanup:
        def start_process(*words):
            process = cleanup.enter_context(subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE))
            cleanup.callback(process.kill)
            return process
        yield start_process


def serve(transport, folder, start):
    """The link's keys, and mbpoll's words for the same server (it cannot do RTU over TCP)."""
    if transport == "serial":
        near, far = folder / "near", folder / "far"
        start("socat", f"pty,rawer,link={near}", f"pty,rawer,link={far}")
        eventually(lambda: near.exists() and far.exists())
        assert start(sys.executable, "-c", SERVER, transport, far).stdout.readline()
        return f"serial: {{device: {near}, baud: 115200, parity: none}}", ["-mrtu", "-b115200", "-Pnone", near]
    port = free_port()
    start(sys.executable, "-c", SERVER, transport, port)
    eventually(lambda: listening(port))
    return f'{transport}: "127.0.0.1:{port}"', ["-p", port, "127.0.0.1"] if transport == "tcp" else None


def mbpoll(place, *words):
    command = ["mbpoll", "-1", "-0", "-o10", "-a", UNIT, *words, *place]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    return [float(value) for value in re.findall(r"^\[\d+\]:\s+(\S+)", done.stdout, re.MULTILINE)]


def swapped_words(layout, first, count):
    return [struct.unpack(">" + layout, struct.pack(">2H", WORDS[at + 1], WORDS[at]))[0]
            for at in range(first, first + 2 * count, 2)]


# The keys with {} for the address, the addresses, the values, and mbpoll's words for them.
GROUPS = {
    "float": ("holding: {}, type: float32", [0, 2, 4], FLOATS, "-t4:float -B"),
    "swapped_float": ("holding: {}, type: float32, order: CDAB", [0, 2], swapped_words("f", 0, 2), "-t4:float"),
    "long": ("holding: {}, type: int32", [6, 8], LONGS, "-t4:int -B"),
    "swapped_long": ("holding: {}, type: int32, order: CDAB", [6, 8], swapped_words("i", 6, 2), "-t4:int"),
    "short": ("holding: {}, type: int16, scale: 0.5", [10], [-100], None),
    "double": ("holding: {}, type: float64", [11], [0.1], None),
    "wide": ("holding: {}, type: int64", [15], [-2**40], None),
    "text": ("holding: {}, type: text, registers: 3", [19], ["P2-18"], None),
    "word": ("holding: {}, type: uint16", range(22, 147), WORDS[22:147], "-t4"),
    "input": ("input: {}, type: uint16", range(100), WORDS[::-1][:100], "-t3"),
    "coil": ("coil: {}", range(21), BITS, "-t0"),
    "discrete": ("discrete: {}", range(3, 21), [not bit for bit in BITS[3:]], "-t1"),
}


@pytest.mark.parametrize("transport", ["tcp", "rtu_over_tcp", "serial"])
def test_values_from_pymodbus_agree_with_mbpoll(transport, tmp_path, start):
    link, place = serve(transport, tmp_path, start)
    config = tmp_path / "site.yaml"
    config.write_text(f"links:\n  plc: {{{link}, unit_id: {UNIT}, timeout: 20s}}\ntags:\n" + "".join(
        f"  {name}{at}: {{{keys.format(at)}}}\n" for name, (keys, addresses, *_) in GROUPS.items() for at in addresses))
    tags = millwatch_json("-c", config, "probe")["tags"]
    for name, (_, addresses, truth, mbpoll_words) in GROUPS.items():
        ours = [tags[f"{name}{at}"]["value"] for at in addresses]
        assert ours == truth or ours == pytest.approx(truth, rel=1e-7, abs=0), name
        if place and mbpoll_words:
            theirs = mbpoll(place, *mbpoll_words.split(), "-r", addresses[0], "-c", len(addresses))
            assert ours == pytest.approx(theirs, rel=1e-5), name
