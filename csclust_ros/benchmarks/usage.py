"""What a process has used, as Linux reports it."""

from __future__ import annotations

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from csclust_ros.benchmarks.figures import ISOLATION
from csclust_ros.errors import InputError

# A child's peak memory starts at its parent's, so a small process of its own starts each command.
STARTER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024}", end="")
sys.exit(status != 0)
"""


@dataclass(frozen=True, slots=True)
class Usage:
    cpu_seconds: float
    megabytes: float
    output: bytes


def measure(*arguments: object) -> Usage:
    """Of a whole run of Python with these arguments."""
    command = [sys.executable, *map(str, arguments)]
    words = [sys.executable, "-c", STARTER, *command]
    done = subprocess.run(words, env=os.environ | ISOLATION, capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr[-300:].decode(errors="replace")
        raise InputError(f"{' '.join(command)} failed: {cause}")
    output, _, figures = done.stdout.rpartition(b"\n")
    seconds, megabytes = map(float, figures.split())
    return Usage(seconds, megabytes, output)


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
