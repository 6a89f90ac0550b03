"""What a running process has used, for the benchmarks."""
import ctypes
import os
import time
from pathlib import Path


def cpu_seconds(pid):
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def cpu_seconds_of_children(pid):
    """Of those that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid, name):
    """A line of /proc/PID/status, such as VmRSS."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{name}:")[1].split()[0]) / 1024
