"""The data steps that replaced sentences with codes, run on rows as the release wrote them."""

from importlib import import_module

from django.apps import apps

from crowd.core.jobs import is_half_imported
from crowd.core.models import Item
from crowd.jobs.models import Job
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


def test_an_import_that_broke_off_is_still_known_as_such(requester):
    broken, refused = requester.create(), requester.create()
    for project in (broken, refused):
        requester.upload(project, gold="task,truth\nnone,1\n")
    Job.objects.filter(project_id=broken.pk).update(
        error="The server's disk is full. Part of the upload may be stored."
        " Upload the same files again to add the rest: nothing is stored twice."
    )
    import_module("crowd.jobs.migrations.0002_broke_off").mark_broken_imports(apps, None)
    assert (is_half_imported(broken), is_half_imported(refused)) == (True, False)


def test_queries_and_items_give_the_same_published_belief(requester):
    project = requester.create()
    requester.upload(project, **pair_files(2))
    project.items.update(log_odds=2, earlier_log_odds=-1)
    project.items.filter(key="t1").update(run=project.run + 1)
    items = project.items.annotate(published=Item.belief_expression(project)).order_by("key")
    assert [(item.published, item.belief(project)) for item in items] == [(2, 2), (-1, -1)]
