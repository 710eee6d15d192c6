"""Starting the site's processes, keeping them alive, and leaving none behind."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def exit_with_parent(parent: int | None) -> None:
    """End this process when its parent ends, even by `kill -9`.

    The parent gives its own id, since it may be gone before the child can ask.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def lower_priority() -> None:
    """Let web processes, which serve workers' answers, have the CPU before this process's jobs."""
    os.nice(12)


@contextmanager
def supervised(module: str) -> Iterator[None]:
    """Run a module in a child process for the length of the block, restarting it whenever it dies."""
    stopping, command = threading.Event(), [sys.executable, "-P", "-m", module, str(os.getpid())]

    def supervise() -> None:
        while not stopping.is_set():
            # In its own process group, so that Ctrl-C reaches only the parent.
            with subprocess.Popen(command, process_group=0) as child:
                while not stopping.wait(0.5) and child.poll() is None:
                    pass
                child.kill()

    thread = threading.Thread(target=supervise)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def load_site() -> Any:
    if parent := multiprocessing.parent_process():
        exit_with_parent(parent.pid)
    from django.urls import get_resolver

    from crowd.site.threads import PooledApplication
    from crowd.site.wsgi import application

    get_resolver().url_patterns  # noqa: B018 (import the views now, not in the first request)
    return PooledApplication(application)


def serve_site(host: str, port: int, workers: int) -> None:
    """Block until the process is told to stop."""
    from granian.constants import Interfaces
    from granian.log import LogLevels
    from granian.server import Server

    from crowd.site.threads import NETWORK_THREADS

    Server(
        "crowd.site.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        websockets=False,
        workers=workers,
        blocking_threads=NETWORK_THREADS,
        backpressure=NETWORK_THREADS,
        backpressure_timeout=10_000,
        respawn_failed_workers=True,
        respawn_interval=0.5,
        workers_kill_timeout=5,
        log_level=LogLevels.error,  # Silences a warning about more threads than cores. Ours mostly wait.
    ).serve(target_loader=load_site, wrap_loader=False)
