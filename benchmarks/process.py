"""Timing a whole `fewtag` command."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


# A process inherits its parent's peak memory, so a small one stands between.
_RELAY = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=sys.stderr)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def fewtag(*arguments: object) -> Cost:
    """Run it in a new process, start-up included. The memory figure is for Linux."""
    command = [sys.executable, "-c", _RELAY, sys.executable, "-m", "pipeline", *map(str, arguments)]
    plain = {key: value for key, value in os.environ.items() if not key.startswith("MALLOC_")}
    started = time.perf_counter()
    kilobytes = int(subprocess.check_output(command, env=plain))
    return Cost(time.perf_counter() - started, kilobytes / 1000)
