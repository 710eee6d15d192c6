"""An import that fails for good after it has stored some of its rows."""

import errno

import pytest
from django.db import OperationalError

from crowd.jobs.models import Job
from tests.crowd.jobs.test_runner import lapse
from tests.security.test_accounts import signed_in
from tests.users import pair_files, run_jobs

FILES = pair_files(4) | {"judgments": "task,worker,label\nt0,ann,1\nt1,ann,0\n"}


@pytest.mark.parametrize(
    "fault", [OSError(errno.ENOSPC, "full"), OperationalError("full")], ids=["once", "thrice"]
)
def test_it_says_so_until_the_same_files_have_added_the_rest(requester, fault):
    def fail(*unused):
        raise fault

    def is_warned():
        return "An import broke off" in signed_in("requester").get(f"/projects/{project.pk}/").text

    project = requester.create()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("crowd.pairs.imports.plan_writer.PlanWriter.store_pairs", fail)
        job = Job.objects.filter(pk=requester.upload(project, **FILES)["id"])
        while job.get().pending:
            lapse()
            run_jobs()
    assert "Upload the same files again" in job.get().error
    assert project.records.count() == 8 and is_warned()

    assert "same files" not in requester.upload(project, gold="task,truth\nnone,1\n")["error"]
    assert is_warned()
    assert requester.upload(project, **FILES)["message"] == "Added 4 pairs, 2 answers."
    assert not is_warned()
