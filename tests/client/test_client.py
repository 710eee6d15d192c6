"""The client against the site. tests/operations/test_monthly_pipeline.py uses it over a real socket."""

import gzip
import subprocess
import sys
from pathlib import Path

import crowdlink_client as crowdlink
import httpx
import pandas
import pytest

from crowd.core.api.defaults import ByIdPagination
from crowd.core.models import Project
from crowd.jobs.models import Job

PEOPLE = pandas.DataFrame(
    {"name": ["=Ana", "Ana", "NA"], "mixed": [1, "a", None], "phone": [4912345678901, None, 7]},
    index=pandas.Index(["@ana", "007", "7"], name="id"),
)
PAIRS = pandas.DataFrame({"left_id": ["@ana", "007"], "right_id": ["007", "7"]})


def test_frames_go_in_and_come_out_unchanged(connect, capsys):
    project = connect(progress=True).create_project("People")
    job = project.upload(
        left=PEOPLE, pairs=PAIRS, gold=PAIRS.assign(truth=[True, False]), hidden=("phone", "mixed")
    )
    assert "100%" in capsys.readouterr().err and job.message
    left, truths = project.table("left"), project.table("truths.csv")
    assert left[["id", "name", "mixed", "phone"]].to_numpy().tolist() == [
        ["@ana", "=Ana", "1", "4912345678901"],
        ["007", "Ana", "a", ""],
        ["7", "NA", "", "7"],
    ]
    assert left.cluster_id[0] == left.cluster_id[1] != left.cluster_id[2]
    assert (truths.label.tolist(), str(truths.label.dtype)) == ([1, 0], "Int64")
    assert project.wait_until_finished(timeout=0)["settled"]


def test_a_file_is_previewed_under_its_sources_name(connect, tmp_path):
    (file := tmp_path / "2027-01.csv.gz").write_bytes(
        gzip.compress(b"id,no,name\n1,a,Ana Lima\n1,b,Ana Lima\n")
    )
    project = connect().create_project("People")
    preview = project.preview({"crm.eu": file}, ids={"crm.eu": "no"})
    assert "crm.eu" in str(preview.found) and project.candidates() is None
    preview.confirm()
    with pytest.raises(crowdlink.Stalled, match="candidates_waiting"):
        project.wait_until_finished()
    assert project.accept_candidates() and project.accept_candidates() is None
    assert project.table("pairs")[["left_id", "right_id"]].to_numpy().tolist() == [["a", "b"]]


def test_a_replacement_is_previewed_and_confirmed(connect):
    project = connect().create_project("People")
    project.upload(left=PEOPLE, pairs=PAIRS)
    project.preview(left=PEOPLE.assign(name="Bo")[:2], replace=True).confirm()
    assert project.table("left").name.tolist() == ["Bo", "Bo"]


def test_a_change_whose_replies_are_lost_happens_once(connect, site):
    client = connect()
    site.faults = [httpx.ReadTimeout("lost"), 502, "cut"]
    project = client.create_project("Once")
    site.faults = [httpx.RemoteProtocolError("lost"), 504]
    project.upload(left=PEOPLE, pairs=PAIRS)
    assert (Project.objects.count(), Job.objects.filter(kind="import").count()) == (1, 1)
    assert len(project.table("left")) == 3


def test_a_download_that_breaks_starts_again_or_leaves_the_old_file(connect, site, tmp_path):
    project = connect().create_project("People")
    site.faults = ["cut"]
    assert project.download("topics.csv", tmp_path / "t.csv").read_text() == "topic,words\n"
    impatient = connect(retry_seconds=0).project(project.id)
    site.faults = ["cut"]
    with pytest.raises(crowdlink.Unavailable):
        impatient.download("workers.csv", tmp_path / "t.csv")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["topic,words\n"]


def test_giving_up_says_whether_anything_may_have_changed(connect, site):
    for fault, error in [
        (httpx.ConnectError("refused"), crowdlink.Unavailable),
        (httpx.ReadTimeout("lost"), crowdlink.OutcomeUnknown),
        (500, crowdlink.OutcomeUnknown),
        (200, crowdlink.ApiError),
    ]:
        site.faults = [fault]
        with pytest.raises(crowdlink.ApiError) as raised:
            connect(retry_seconds=0).create_project("People")
        assert raised.type is error


def test_errors_have_types_and_causes(connect, site):
    project = connect().create_project("People")
    with pytest.raises(crowdlink.NotAuthenticated):
        connect("wrong").projects()
    with pytest.raises(crowdlink.Forbidden):
        connect().request("GET", "users/")
    with pytest.raises(crowdlink.NotFound, match="links.csv"):
        project.table("linx")
    with pytest.raises(crowdlink.Invalid) as raised:
        project.update(bugdet=1)
    assert list(raised.value.fields) == ["bugdet"]
    with pytest.raises(crowdlink.JobFailed, match=r"pairs.parquet, line 2.*@ana"):
        project.upload(pairs=PAIRS)
    with pytest.raises(TypeError, match="crm"):
        project.upload(crm=PEOPLE)
    project.upload(left=PEOPLE, pairs=PAIRS)
    with pytest.raises(crowdlink.TimedOut):
        project.wait_until_finished(timeout=0)


def test_a_project_is_found_by_name_on_any_page(connect, monkeypatch):
    monkeypatch.setattr(ByIdPagination, "page_size", 1)
    client = connect()
    first, _, last = (client.create_project(name) for name in "AAB")
    assert client.project("B") == last
    with pytest.raises(crowdlink.Conflict):
        client.project("A")
    assert "/join/" in last.invite() and last.add_webhook("https://receiver.test/")["secret"]
    first.delete()
    assert [each["name"] for each in client.projects()] == ["A", "B"]


def test_the_client_imports_nothing_of_the_site():
    banned = ("django", "crowd", "frontend", "game", "inference")
    code = f"import sys; sys.modules.update(dict.fromkeys({banned})); import crowdlink_client"
    subprocess.run([sys.executable, "-c", code], cwd=Path(crowdlink.__file__).parents[1], check=True)
