"""`crowdlink beat`"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    from crowd.site.celery import app
    from crowd.site.startup import open_for_celery

    open_for_celery()
    # Every scheduled task is safe to repeat, so the schedule needs no file, and a second beat does no harm.
    app.start(["--quiet", "beat", "--scheduler", "crowd.jobs.beat:Scheduler"])
