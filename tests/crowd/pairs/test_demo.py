"""What a newcomer finds in the sample project."""

from crowd.core.models import Project
from crowd.core.quality import gold
from crowd.site.demo import pairs
from tests.users import run_jobs


def test_the_demo_has_work_a_review_queue_a_topic_a_subject_and_no_warning(admin):
    pairs.create(admin.user)
    run_jobs()
    project = Project.objects.get()
    progress = admin.progress(project)
    assert progress["open"] > 50 and progress["review"] > 0 and admin.next(project)
    assert [topic["items"] for topic in project.topics] == [64] * 5
    assert not gold.flagged(project)
