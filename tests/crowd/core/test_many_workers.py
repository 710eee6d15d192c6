"""A crowd of one-answer workers costs no transaction or page more than a small one does."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from crowd.core import results
from crowd.core.models import Expertise
from tests.users import pair_files


def test_expertise_is_stored_in_batches_and_listed_in_a_fixed_number_of_queries(
    requester, client, monkeypatch
):
    sizes, store = [], results.store_expertise
    monkeypatch.setattr(results, "BATCH_ROWS", 20)
    monkeypatch.setattr(results, "store_expertise", lambda batch: sizes.append(len(batch)) or store(batch))
    client.force_login(requester.user)
    queries = []
    for count in (10, 110):
        project = requester.create()
        judgments = "task,worker,label\n" + "".join(f"t{n % 10},w{n},{1 - n % 2}\n" for n in range(count))
        requester.upload(project, **pair_files(10), judgments=judgments)
        assert Expertise.objects.filter(member__project=project).count() == count
        with CaptureQueriesContext(connection) as captured:
            assert client.get(f"/projects/{project.pk}/workers/?order=best").status_code == 200
        queries.append(len(captured))
    assert max(sizes) == 20
    assert queries[0] == queries[1]
