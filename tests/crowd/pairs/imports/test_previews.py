"""What a preview's Import button does with the choices on its page."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from crowd.jobs.models import Job
from tests.users import run_jobs

FILES = {
    "left": "id,sku,name\n101,a,Kettle\n102,b,Toaster\n",
    "right": "id,title\nr1,Kettle\n",
    "pairs": "left_id,right_id\na,r1\n",
}


@pytest.fixture
def project(requester, client):
    client.force_login(requester.user, "django.contrib.auth.backends.ModelBackend")
    return requester.create()


@pytest.fixture
def preview(project, client):
    files = {role: SimpleUploadedFile(f"{role}.csv", FILES[role].encode()) for role in ("left", "right")}
    path = client.post(f"/projects/{project.pk}/data/", files).url
    run_jobs()
    return path


def shown_to(worker, requester, project):
    run_jobs()
    assert requester.upload(project, pairs=FILES["pairs"])["state"] == "done"
    return [value for row in worker.next(project)["fields"] for value in row["left"]]


def test_the_former_id_column_does_not_reach_workers(requester, worker, client, project, preview):
    client.post(preview, {"left_id": "sku", "left": "name", "right": "title", "import": ""})
    assert shown_to(worker, requester, project) == ["Kettle"]


def test_the_next_preview_offers_to_show_the_former_id_column(requester, worker, client, project, preview):
    client.post(preview, {"left_id": "sku"})
    run_jobs()
    assert 'name="hidden" value="id" checked' in client.get(preview).text
    client.post(preview, {"left_id": "sku", "left": "name", "right": "title", "import": ""})
    assert shown_to(worker, requester, project) == ["Kettle", "101"]


def test_a_preview_is_imported_once_from_any_tab_or_program(requester, client, preview):
    client.post(preview, {"import": ""})
    run_jobs()
    for page in (client.post(preview, {"import": ""}, follow=True), client.get(preview, follow=True)):
        assert "imported already" in page.text
    assert requester.post(preview[1:]).data["job"] == Job.objects.get(kind="import").pk
    assert requester.api.put(f"/api{preview}", {}, format="json").data["code"] == "imported"


GRAPH = b"""@prefix : <http://example.org/> .
:a a :Shop; :name "Corner Shop"; :town "Leeds"; :owner :c .
:b a :Shop; :name "Corner Store"; :town "York"; :owner :d .
:c a :Person; :salary "900" . :d a :Person; :salary "800" .
"""


@pytest.mark.parametrize(("chosen", "presses"), [("Shop", 1), ("Person", 2)])
def test_other_rdf_classes_are_previewed_before_they_are_imported(client, project, chosen, presses):
    path = client.post(f"/projects/{project.pk}/data/", {"left": SimpleUploadedFile("a.ttl", GRAPH)}).url
    for _ in range(presses):
        run_jobs()
        assert not Job.objects.filter(kind="import").exists()
        page = client.get(path).text
        client.post(path, {"left_classes": f"http://example.org/{chosen}", "import": ""})
    assert ('name="hidden" value="salary"' in page) == (chosen == "Person")
    assert Job.objects.filter(kind="import").exists()
