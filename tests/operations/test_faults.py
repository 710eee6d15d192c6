"""Real processes die, and servers go away, while workers answer."""

import os
import resource
import signal
from pathlib import Path

import psycopg
import pytest

from tests.operations.live_site import Load
from tests.operations.processes import eventually, family, kill, parents

BIG = 15_000


def half_done_import(site):
    project, job = site.start_import(BIG)
    stage = f"SELECT id FROM core_project WHERE companion_of_id = {project}"
    eventually(lambda: site.sql(f"SELECT 1 FROM pairs_record WHERE project_id IN ({stage}) LIMIT 1"))
    return project, job


def check_redone(site, project, job):
    assert site.ended(job)["state"] == "done"
    assert site.sql(f"SELECT attempts FROM jobs_job WHERE id = {job}")[0][0] > 1
    assert site.items(project) == site.request("GET", f"/api/projects/{project}/progress/")[1]["items"] == BIG
    assert f"job={job} kind=import project={project} was cut off" in site.log


def runner_of(serve):
    return next(
        pid for pid in family(serve) if b"site.job_process" in Path(f"/proc/{pid}/cmdline").read_bytes()
    )


def test_nothing_is_lost_when_the_web_process_the_runner_or_both_are_killed(new_site):
    site = new_site()
    serve = site.serve()
    site.add_users()
    with Load(site) as load:
        kill(*set(family(serve)) - {serve.pid, runner_of(serve)})
        load.goes_on()

        project, job = half_done_import(site)
        kill(runner_of(serve))
        check_redone(site, project, job)

        kill(*family(serve))
        serve.wait()
        site.serve()
        load.goes_on()
    assert load.statuses["no reply"]
    load.check()


def test_a_full_disk_refuses_answers_until_there_is_room_and_loses_none(new_site):
    """A limit on the size of files stands in for the disk: writes fail part of the way through."""
    site = new_site()
    serve = site.serve()
    site.add_users()

    def limit_files(size):
        for pid in family(serve):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with Load(site) as load:
        project, job = half_done_import(site)
        limit_files(40_000)
        eventually(
            lambda: load.statuses[503] > 9 and f"job={job} kind=import project={project} was" in site.log
        )
        assert site.request("GET", f"/api/projects/{project}/progress/")[0] == 200
        limit_files(resource.RLIM_INFINITY)
        load.goes_on()
        check_redone(site, project, job)
    load.check()
    assert site.sql("PRAGMA integrity_check") == [("ok",)]


def test_the_full_stack_outlives_a_celery_worker_postgresql_and_redis(new_site, postgres, redis):
    site = new_site(DATABASE_URL=postgres.new_database(), REDIS_URL=redis.url)
    # They start together on an empty database, as replicas do. Nobody serves the inference queue yet.
    pulses = [site.folder / name for name in ("beat", "worker")]
    site.start("beat", CROWDLINK_PULSE_FILE=str(pulses[0]))
    site.start("worker", "schedule", CROWDLINK_PULSE_FILE=str(pulses[1]))
    importer = site.start("worker", "imports")
    site.serve()
    site.add_users()
    with Load(site) as load:
        project, job = half_done_import(site)
        kill(*family(importer))
        site.start("worker", "imports")
        check_redone(site, project, job)

        project, job = half_done_import(site)
        postgres.stop()
        eventually(lambda: load.statuses[503] and site.request("GET", "/healthz")[0] == 503)
        postgres.start()
        load.goes_on()
        check_redone(site, project, job)

        redis.stop()
        _, job = site.start_import(10)
        load.goes_on()
        redis.start()
        assert site.ended(job)["state"] == "done"
        assert redis.send(b"FLUSHALL") == b"+OK\r\n"
        assert site.ended(site.start_import(10)[1])["state"] == "done"
    load.check()

    # Only beat can have queued this run, and it held up none of the imports above.
    [(job,)] = site.sql("SELECT id FROM jobs_job WHERE kind = 'infer' ORDER BY id LIMIT 1")
    assert site.request("GET", f"/api/jobs/{job}/")[1]["state"] == "queued"
    for pulse in pulses:
        pulse.unlink()
    site.start("worker", "inference")
    assert site.ended(job)["state"] == "done"
    eventually(lambda: all(pulse.exists() for pulse in pulses))


@pytest.mark.parametrize(
    ("how", "moment"),
    [("SIGTERM", "serving"), ("SIGINT", "serving"), ("SIGKILL", "serving"), ("SIGKILL", "starting")],
)
def test_stopping_serve_leaves_no_process_behind(new_site, how, moment):
    site = new_site()
    serve = site.serve() if moment == "serving" else site.start("serve", "--port", str(site.port))
    members = eventually(lambda: len(found := family(serve)) > 2 and found)
    # Ctrl-C goes to the terminal's whole process group.
    (os.killpg if how == "SIGINT" else os.kill)(serve.pid, signal.Signals[how])
    try:
        eventually(lambda: not parents().keys() & members, 30)
    finally:
        kill(*parents().keys() & members)
    assert moment == "starting" or "Traceback" not in site.log


def test_a_second_site_on_a_used_port_says_so_and_chunked_bodies_are_read(new_site):
    site = new_site()
    site.serve()
    second = site.run("serve", "--port", site.port, check=False, timeout=30)
    assert second.returncode and f"port {site.port} is already in use" in second.stderr.decode()
    site.add_users()
    assert (
        site.request("POST", "/api/projects/", iter([b'{"name": ', b'"In parts"}']))[1]["name"] == "In parts"
    )


def test_a_transaction_that_hangs_on_the_projects_counts_holds_up_no_answer(new_site, postgres):
    site = new_site(DATABASE_URL=postgres.new_database())
    site.serve()
    site.add_users()
    with Load(site) as load, psycopg.connect(site.env["DATABASE_URL"]) as hanging:
        assert hanging.execute("SELECT id FROM core_tally FOR UPDATE").fetchall()
        load.goes_on()
    load.check()
