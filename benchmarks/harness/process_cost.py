"""What a command costs as a whole process."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

CROWDLINK = (sys.executable, Path(__file__).parents[2] / "manage.py")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def measure(*command, **options):
    """`options` are Popen's. Raises if the command fails, since a failure's time means nothing."""
    began = time.monotonic()
    with subprocess.Popen([str(word) for word in command], **options) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
