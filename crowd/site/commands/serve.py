"""`crowdlink serve`"""

import argparse
import errno
import os
import shlex
import socket
import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from crowd.site.processes import serve_site, supervised

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    parser.add_argument(
        "--processes",
        type=int,
        default=min(os.cpu_count() or 1, 4),
        help="web processes (default: %(default)s)",
    )


def how_to_sign_in(address: str) -> str:
    from django.conf import settings

    from crowd.accounts.models import User

    if User.objects.filter(role=User.Role.ADMIN).exists():
        return f"Sign in at {address}/sign-in/"
    # Print full paths: without them, the command would create a second database when run in another terminal.
    folder, program = (shlex.quote(str(Path(path).absolute())) for path in (settings.DATA_DIR, sys.argv[0]))
    return (
        "There is no admin yet. Create one in another terminal, then sign in:\n"
        f"CROWDLINK_DATA_DIR={folder} {program} adduser NAME --role admin"
    )


def run(args: argparse.Namespace, welcome: Callable[[str], str] = how_to_sign_in) -> None:
    if not 0 < args.port < 65536:
        raise SystemExit("crowdlink: a port is a number from 1 to 65535")
    family, _, _, _, bound = socket.getaddrinfo(args.host, args.port, type=socket.SOCK_STREAM)[0]
    # granian binds with SO_REUSEPORT, so without this check a second site would take half of the requests.
    try:
        socket.create_server(bound, family=family).close()
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise OSError(f"port {args.port} is already in use; stop what uses it, or pass --port") from error
    if args.host not in LOOPBACK and not os.environ.get("CROWDLINK_URL"):
        os.environ.setdefault("CROWDLINK_HOSTS", "*")

    from django.conf import settings
    from django.db import connections

    from crowd.site.startup import open_database

    open_database()
    host = f"[{args.host}]" if ":" in args.host else args.host
    address = settings.PUBLIC_URL or f"http://{host}:{args.port}"
    greeting = welcome(address)
    connections.close_all()
    print(f"\nCrowdlink is at {address}/ (data in {settings.DATA_DIR})\n{greeting}\n", flush=True)
    with nullcontext() if settings.REDIS_URL else supervised("crowd.site.job_process"):
        serve_site(str(bound[0]), args.port, args.processes)
