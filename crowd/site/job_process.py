"""The child process of `serve` that runs the Celery tasks on their schedule when there is no Redis."""

import sys

import django

from crowd.site.celery import app
from crowd.site.processes import exit_with_parent, lower_priority

if __name__ == "__main__":
    exit_with_parent(int(sys.argv[1]))
    lower_priority()
    django.setup()
    from crowd.jobs.embedded_runner import run_forever

    run_forever(app)
