"""A setting that would do nothing is refused."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile

from crowd.core.models import Project
from tests.security.sample_site import Site, all_routes


def test_every_patch_route_names_an_unknown_field(db):
    site, refused = Site(), {}
    for route in (route for route, methods in all_routes() if "PATCH" in methods):
        replies = [
            site.send("admin", "PATCH", p, '{"bugdet": 1}', "application/json") for p in site.paths(route)
        ]
        refused[route] = any(
            "bugdet" in json.loads(reply.body or "{}").get("fields", ()) for reply in replies
        )
    assert len(refused) >= 9
    assert [route for route in refused if not refused[route]] == []


def test_nothing_of_a_body_with_an_unknown_field_is_stored(requester):
    assert requester.post("projects/", {"name": "New", "bugdet": 5}).status_code == 400
    assert not Project.objects.exists()
    path = f"projects/{requester.create().pk}/"
    for extra in ({"bugdet": 5}, {"options": {"one_to_one": True}}, {"id": 7}):
        assert list(requester.patch(path, {"name": "Other", **extra}).data["fields"]) == list(extra)
    assert requester.get(path).data["name"] == "Test"


def test_a_setting_of_the_other_task_type_is_unknown(requester):
    assert (
        requester.patch(f"projects/{requester.create(kind='game').pk}/", {"one_to_one": True}).status_code
        == 400
    )


def test_a_misspelt_import_option_does_not_show_a_private_column(requester):
    body = {"left": SimpleUploadedFile("left.csv", b"id,phone\n1,555\n"), "hiden": "phone"}
    reply = requester.api.post(f"/api/projects/{requester.create().pk}/imports/", body, format="multipart")
    assert list(reply.data["fields"]) == ["hiden"]


def test_a_whole_reply_can_be_sent_back_with_a_change(requester):
    path = f"projects/{requester.create().pk}/"
    shown = requester.get(path).json()
    assert requester.patch(path, shown | {"budget": 9}).data["budget"] == 9
    assert requester.patch(path, shown | {"options": {"one_to_one": True}}).status_code == 400
