"""What the pages tell a requester who would otherwise have to guess. No script is involved, so no browser."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.crowd.core.prolific.test_participation import study_url
from tests.game.sample_texts import start_game, story
from tests.users import crowd, honest, pair_files, run_jobs

LOCAL_ONLY = "works on this computer alone"


@pytest.fixture
def read(client, requester):
    client.force_login(requester.user)

    def read(project, path="", **options):
        reply = client.get(f"/projects/{project.pk}/{path}", **options)
        assert reply.status_code == 200
        return reply.content.decode()

    return read


def send(requester, project, route, **texts):
    """Upload files, and leave their job waiting."""
    files = {role: SimpleUploadedFile(f"{role}.csv", text.encode()) for role, text in texts.items()}
    return requester.api.post(f"/api/projects/{project.pk}/{route}/", files, format="multipart").data


@pytest.mark.parametrize(
    ("host", "local"),
    [("127.0.0.1:8000", True), ("localhost", True), ("[::1]:8000", True), ("crowd.example.org", False)],
)
def test_an_invitation_says_when_only_this_computer_can_open_it(read, requester, settings, host, local):
    settings.ALLOWED_HOSTS = ["*"]
    project = requester.create()
    assert LOCAL_ONLY not in read(project, headers={"host": host})
    requester.post(f"projects/{project.pk}/invitations/")
    assert (LOCAL_ONLY in read(project, headers={"host": host})) == local


def test_a_reset_link_says_when_only_this_computer_can_open_it(client, admin, worker, settings):
    settings.ALLOWED_HOSTS = ["*"]
    client.force_login(admin.user)
    reply = client.post(
        f"/users/{worker.user.pk}/", {"action": "link"}, headers={"host": "localhost"}, follow=True
    )
    assert LOCAL_ONLY in reply.content.decode()


def test_a_study_url_says_when_participants_cannot_open_it(read, requester, settings):
    settings.ALLOWED_HOSTS = ["*"]
    project = requester.create()
    study_url(requester, project)
    assert LOCAL_ONLY in read(project, "prolific/", headers={"host": "localhost"}, follow=True)
    assert LOCAL_ONLY not in read(project, "prolific/", headers={"host": "crowd.example.org"})


def test_the_overview_leads_to_paused_workers_until_they_work_again(read, requester, worker, colleague):
    project = requester.create()
    requester.upload(project, **pair_files(4))
    for person in (worker, colleague):
        person.work(project, honest, limit=1)
    member = f"projects/{project.pk}/workers/{project.members.get(user=worker.user).pk}/"
    requester.patch(member, {"status": "paused"})
    assert "1 worker is paused" in read(project)
    assert "workers/?status=paused" in read(project)
    listed = read(project, "workers/?status=paused")
    assert member in listed
    assert "colleague" not in listed
    requester.patch(member, {"status": "active"})
    assert "is paused" not in read(project)


def test_an_empty_overview_follows_the_import_and_then_the_candidates(read, requester):
    project, files = requester.create(), pair_files(4)
    assert "has no pairs yet" in read(project)
    send(requester, project, "imports", left=files["left"], right=files["right"])
    assert "is being imported" in read(project)
    run_jobs()
    requester.finish(project, requester.post(f"projects/{project.pk}/candidates/"))
    assert "candidate pairs wait for you" in read(project)


def test_a_verdict_is_a_guess_until_somebody_answers_or_decides(read, requester):
    project = requester.create()
    votes = "".join(f"t{n},{name},{1 - n % 2}\n" for n in range(20) for name in "abc")
    requester.upload(project, **pair_files(22), judgments="task,worker,label\n" + votes)
    requester.infer(project)
    answered, unseen, decided = (project.items.get(key=key).pk for key in ("t0", "t20", "t21"))
    requester.api.put(f"/api/projects/{project.pk}/items/{decided}/decision/", {"answer": "different"})
    guesses = ["guess: " in read(project, f"items/{item}/") for item in (answered, unseen, decided)]
    assert guesses == [False, True, False]
    assert read(project, "items/").count("guess: ") == 1


def test_an_unplayed_passage_claims_no_confidence(read, requester):
    project = start_game(requester, story(0))
    for path in ("items/", f"items/{project.items.get().pk}/"):
        assert "undecided" in read(project, path)
        assert "50%" not in read(project, path)


def test_the_overview_leads_to_review_and_export_once_nothing_is_open(read, requester):
    project = requester.create(min_answers=2, max_answers=2)
    requester.upload(project, **pair_files(2))
    assert "Export the results" not in read(project)
    for worker, answer in zip(crowd(2), ("same", "different"), strict=True):
        worker.work(project, answer)
    requester.infer(project)
    assert "Review 2 pairs" in read(project)
    for item in project.items.all():
        requester.api.put(f"/api/projects/{project.pk}/items/{item.pk}/decision/", {"answer": "same"})
    assert "review/queue/" not in read(project)
    assert "Export the results" in read(project)


@pytest.mark.parametrize(("left", "warned"), [("id,name\n1,Ana\n", False), ("name,city\nAna,Hull\n", True)])
def test_a_preview_warns_of_a_table_without_an_id_column(read, requester, left, warned):
    project = requester.create()
    preview = send(requester, project, "previews", left=left)["id"]
    run_jobs()
    assert ("No column was taken for the id" in read(project, f"previews/{preview}/")) == warned
