import re
import runpy

from django.test import Client, override_settings

from crowd.accounts.models import User
from crowd.site import settings as site_settings
from tests.users import PASSWORD

NEW = {"new_password1": "another long password", "new_password2": "another long password"}


def signed_in(name, password=PASSWORD):
    client = Client()
    client.post("/sign-in/", {"username": name, "password": password})
    return client


def is_in(client):
    return client.get("/account/").status_code == 200


def test_an_admins_reset_link_works_once_and_ends_old_sessions_and_lock_outs(admin, requester):
    old = signed_in("requester")
    for _ in range(8):
        signed_in("requester", "wrong")
    page = signed_in("admin").post(f"/users/{requester.user.pk}/", {"action": "link"}, follow=True)
    link, client = re.search(r'id="link">(.*?)<', page.text)[1], Client()
    assert client.post(link, dict.fromkeys(NEW, "short")).status_code == 200
    assert client.post(link, NEW).status_code == 302
    assert is_in(client) and not is_in(old)
    assert Client().post(link, NEW).status_code == 404
    assert is_in(signed_in("requester", NEW["new_password1"])) and not is_in(signed_in("requester"))


def test_a_reset_link_is_no_sign_in_link(admin, worker):
    url = admin.post(f"users/{worker.user.pk}/reset-link/").data["url"]
    assert Client().post(url.replace("/reset/", "/sign-in/")).status_code == 404


def test_a_link_is_mailed_to_a_known_address_and_the_page_does_not_tell(worker, settings, mailoutbox):
    settings.SENDS_MAIL, settings.PUBLIC_URL = True, "https://crowd.example"
    worker.patch("account/", {"email": "w@example.org"})
    pages = [
        Client().post("/reset/", {"email": to}, follow=True) for to in ("W@example.org", "x@example.org")
    ]
    assert all(b"a link is on its way" in page.content for page in pages)
    [mail] = mailoutbox
    assert Client().post(re.search(r"https://crowd.example(\S+)", mail.body)[1], NEW).status_code == 302
    assert [Client().post("/reset/", {"email": "w@example.org"}).status_code for _ in range(4)][-1] == 429


def test_without_mail_the_page_says_whom_to_ask(client, db):
    assert b"for a reset link" in client.post("/reset/", {"email": "w@example.org"}).content


def test_a_user_changes_their_password_and_stays_signed_in(worker):
    client = signed_in("worker")
    client.post("/account/", {"action": "password", "old_password": PASSWORD, **NEW})
    assert is_in(client) and is_in(signed_in("worker", NEW["new_password1"]))


def test_a_new_role_and_deactivation_hold_at_once(admin, worker):
    session, path = signed_in("worker"), f"users/{worker.user.pk}/"
    admin.patch(path, {"role": "requester"})
    assert worker.get("projects/").status_code == 200
    signed_in("admin").post(f"/{path}", {"action": "change", "role": "requester"})
    assert worker.get("projects/").status_code == 401
    assert not is_in(session) and not is_in(signed_in("worker"))


def test_nobody_raises_their_own_role(worker):
    assert worker.patch("account/", {"role": "admin"}).status_code == 400
    assert worker.patch("account/", worker.get("account/").data | {"role": "admin"}).data["role"] == "worker"


def test_the_last_admin_stays(admin):
    path = f"users/{admin.user.pk}/"
    replies = [admin.patch(path, {"role": "worker"}), admin.patch(path, {"is_active": False})]
    assert [reply.status_code for reply in [*replies, admin.api.delete("/api/account/")]] == [400] * 3
    assert User.objects.filter(role="admin", is_active=True).exists()


def test_a_revoked_token_stops_working(worker):
    signed_in("worker").post("/account/", {"action": "revoke", "token": worker.user.tokens.get().pk})
    assert worker.get("account/").status_code == 401


def test_a_live_page_reloads_once_its_sign_in_has_ended(requester):
    path, client = f"/projects/{requester.create().pk}/", signed_in("requester")
    assert "HX-Refresh" not in client.get(path, headers={"HX-Request": "true"})
    client.post("/sign-out/")
    assert client.get(path, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    assert client.get(path).url == f"/sign-in/?next={path}"


def test_a_reset_revokes_api_tokens_and_a_change_of_ones_own_password_does_not(admin, worker):
    signed_in("worker").post("/account/", {"action": "password", "old_password": PASSWORD, **NEW})
    link = admin.post(f"users/{worker.user.pk}/reset-link/").data["url"]
    assert worker.get("account/").status_code == 200
    assert "tokens are revoked" in Client().post(link, NEW, follow=True).text
    assert worker.get("account/").status_code == 401


def test_after_reactivation_only_the_password_works(admin, worker):
    session, path = signed_in("worker"), f"users/{worker.user.pk}/"
    link = admin.post(path + "reset-link/").data["url"]
    admin.patch(path, {"role": "requester", "is_active": True})
    assert is_in(session)
    admin.patch(path, {"is_active": False})
    admin.patch(path, {"is_active": True})
    assert not is_in(session)
    assert (worker.get("account/").status_code, Client().get(link).status_code) == (401, 404)
    assert is_in(signed_in("worker"))


def test_a_deactivated_user_is_told_so_and_a_stranger_is_not(admin, worker):
    session = signed_in("worker")
    admin.patch(f"users/{worker.user.pk}/", {"is_active": False})
    assert session.get("/api/account/").json()["code"] == "deactivated"
    assert "deactivated" in session.get("/", follow=True).text
    for password in (PASSWORD, "wrong"):
        page = Client().post("/sign-in/", {"username": "worker", "password": password})
        assert ("deactivated" in page.text) == (password == PASSWORD)


def test_a_call_that_names_another_user_is_refused_and_one_that_names_none_is_not(worker, colleague):
    def call(**headers):
        return signed_in("worker").get("/api/account/", headers=headers)

    assert call(x_crowdlink_user=str(colleague.user.pk)).json()["code"] == "other_user"
    assert call(x_crowdlink_user=str(worker.user.pk)).status_code == call().status_code == 200


def test_hsts_binds_this_host_alone(monkeypatch, db):
    monkeypatch.setenv("CROWDLINK_URL", "https://crowd.example")
    secure = {
        name: value for name, value in runpy.run_path(site_settings.__file__).items() if "SECURE" in name
    }
    with override_settings(**secure):
        assert Client().get("/api/account/", secure=True)["Strict-Transport-Security"] == "max-age=31536000"
