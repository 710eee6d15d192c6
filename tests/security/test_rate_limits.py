import pytest
from django.test import Client, RequestFactory
from django.utils import timezone

from crowd.accounts.models import Token, Tries
from crowd.accounts.rate_limits import LIMIT, client_address
from crowd.accounts.tokens import TokenAuthentication, issue_token
from crowd.core.people import invitations
from frontend.views import account
from frontend.views import sign_in as views_sign_in
from tests.users import PASSWORD

WRONG_TOKEN = {"HTTP_AUTHORIZATION": "Token wrong"}


def test_wrong_tokens_are_limited_while_a_right_one_from_the_same_address_works(client, worker):
    replies = [client.get("/api/account/", **WRONG_TOKEN) for _ in range(LIMIT + 1)]
    assert [reply.status_code for reply in replies] == [401] * LIMIT + [429]
    assert replies[-1].json()["code"] == "throttled" and int(replies[-1]["Retry-After"]) > 0
    assert worker.get("account/").status_code == 200
    assert client.get("/api/account/", REMOTE_ADDR="192.0.2.9", **WRONG_TOKEN).status_code == 401
    Tries.objects.update(until=timezone.now())
    assert client.get("/api/account/", **WRONG_TOKEN).status_code == 401


def test_a_token_is_stored_hashed_and_costs_one_query(worker, django_assert_num_queries):
    token = issue_token(worker.user, "test")
    assert token not in str(list(Token.objects.values()))
    with django_assert_num_queries(1):
        user, _ = TokenAuthentication().authenticate_credentials(token)
        assert (user.pk, user.username, user.role) == (worker.user.pk, "worker", "worker")


@pytest.mark.parametrize("path", ["/join/wrong/", "/sign-in/1/wrong/", "/reset/1/wrong/"])
def test_wrong_links_are_limited(client, requester, path):
    assert [client.get(path).status_code for _ in range(LIMIT + 1)] == [404] * LIMIT + [429]
    assert client.get(f"/join/{invitations.invite(requester.create()).code}/").status_code == 200


def test_wrong_invitations_are_limited_in_the_api(worker):
    assert [worker.post("join/wrong/").status_code for _ in range(LIMIT + 1)] == [404] * LIMIT + [429]


def test_one_address_can_make_only_so_many_accounts(requester, monkeypatch):
    monkeypatch.setattr(account, "SIGN_UPS", 2)
    project = requester.create()
    path = f"/join/{invitations.invite(project).code}/"
    replies = [Client().post(path, {"name": name, "password": PASSWORD}) for name in "aabc"]
    assert [reply.status_code for reply in replies] == [302, 200, 302, 429]
    assert (
        Client().post(path, {"name": "c", "password": PASSWORD}, REMOTE_ADDR="192.0.2.9").status_code == 302
    )


def sign_in(name, password=PASSWORD, **meta):
    return Client().post("/sign-in/", {"username": name, "password": password}, **meta)


def test_wrong_passwords_lock_one_name_at_one_address(worker, colleague):
    for number in range(8):
        sign_in("Worker" if number % 2 else "worker", "wrong")
    locked = sign_in("worker")
    assert locked.status_code == 429 and b"Wait 10 minutes" in locked.content
    assert sign_in("colleague").status_code == 302
    assert sign_in("worker", REMOTE_ADDR="192.0.2.9").status_code == 302


def test_trying_one_password_on_many_names_is_limited(db, monkeypatch):
    monkeypatch.setattr(views_sign_in, "WRONG_PASSWORDS", 3)
    assert [sign_in(f"name{n}" * 100, "guess").status_code for n in range(4)] == [200, 200, 200, 429]


@pytest.mark.parametrize(
    ("proxies", "forwarded", "expected"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "192.0.2.66, 192.0.2.1", "192.0.2.1"),
        (2, "192.0.2.66, 192.0.2.1, 192.0.2.2", "192.0.2.1"),
        (1, "", "127.0.0.1"),
        (1, "not an address", "127.0.0.1"),
        (1, "2001:db8::1:2:3:4", "2001:db8::"),
        (1, "::ffff:192.0.2.1", "192.0.2.1"),
    ],
)
def test_only_trusted_proxies_name_the_client(settings, proxies, forwarded, expected):
    settings.TRUSTED_PROXIES = proxies
    assert client_address(RequestFactory().get("/", HTTP_X_FORWARDED_FOR=forwarded)) == expected
