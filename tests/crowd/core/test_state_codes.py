"""The data steps that replaced sentences with codes, run on rows as the release wrote them."""

from importlib import import_module

from django.apps import apps

from tests.security.test_accounts import signed_in
from tests.users import pair_files

SENTENCES = {
    "t0": "It was judged the same, but stronger verdicts on other pairs keep these two records apart.",
    "t1": "It was judged different, but stronger verdicts on other pairs join these two records.",
}


def test_a_conflict_gets_a_code_and_reads_as_before(requester):
    project = requester.create()
    requester.upload(project, **pair_files(3))
    for key, sentence in SENTENCES.items():
        project.items.filter(key=key).update(conflict=sentence)
    import_module("crowd.core.migrations.0015_conflict_codes").store_codes(apps, None)
    assert dict(project.items.values_list("key", "conflict")) == {
        "t0": "kept_apart",
        "t1": "joined",
        "t2": "",
    }
    page = signed_in("requester").get(f"/projects/{project.pk}/items/{project.items.get(key='t0').pk}/")
    assert SENTENCES["t0"] in page.text
