"""Where a webhook may connect, and what a receiver can do to it."""

import datetime
import ssl
from ipaddress import ip_network

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.exceptions import ValidationError

from crowd.integrations import sending
from crowd.integrations.addresses import check_url
from tests.crowd.integrations.conftest import PUBLIC, URL

PRIVATE = (
    *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
    *("192.0.0.100", "224.0.0.1", "::1", "::", "fe80::1%1", "fd00::1", "fec0::1", "ff0e::1"),
    *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"),
)


def outcome(url=URL):
    return sending.post(url, {}, b"{}").outcome


def test_a_name_with_any_private_address_is_never_connected_to(network):
    for address in PRIVATE:
        network.names["receiver.test"] = [[PUBLIC, address]]
        assert outcome() == "private_address", address
    assert network.connected == []


def test_an_admin_allows_some_networks_and_no_others(network, receiver, settings):
    settings.WEBHOOK_NETWORKS = [ip_network("10.1.0.0/16")]
    network.names["receiver.test"], network.receivers["10.1.2.3"] = [["10.1.2.3"], ["10.2.2.3"]], receiver
    assert [outcome(), outcome()] == ["accepted", "private_address"]
    check_url("http://10.1.2.3:8080/")


def test_the_connection_goes_to_the_checked_address_and_the_next_answer_is_checked_again(network, receiver):
    network.names["receiver.test"] = [["2606:2800::1", PUBLIC], ["10.0.0.1"]]
    assert [outcome(URL + "/ü?a=b#c"), outcome()] == ["accepted", "private_address"]
    assert network.connected == ["2606:2800::1", PUBLIC]
    [(path, headers, _)] = receiver.received
    assert (path, headers["Host"]) == ("/hook/%C3%BC?a=b", "receiver.test")


def test_a_redirect_is_not_followed(receiver):
    receiver.reply = 307, {"Location": f"http://127.0.0.1:{receiver.server_port}/inside"}
    assert (outcome(), len(receiver.received)) == ("redirected", 1)


@pytest.mark.parametrize("reply", ["hang", "trickle"])
def test_a_receiver_cannot_hold_the_connection(receiver, monkeypatch, reply):
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 0.2)
    receiver.reply = reply
    assert outcome() == "timed_out"


def test_other_failures_are_told_apart(network, receiver):
    receiver.reply = "drop"
    assert [outcome(), outcome("http://other.test/")] == ["unreachable", "unknown_host"]
    network.receivers.clear()
    assert outcome() == "unreachable"


def test_https_checks_the_certificate_against_the_name(network, receiver, monkeypatch, tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=receiver.test"), datetime.timedelta(1)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName("receiver.test")]), False)
    pem, file = serialization.Encoding.PEM, tmp_path / "receiver.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(private + draft.sign(key, hashes.SHA256()).public_bytes(pem))
    tls, accept = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), receiver.get_request
    tls.load_cert_chain(file)
    receiver.get_request = lambda: (tls.wrap_socket(accept()[0], server_side=True), None)
    network.names["other.test"] = [[PUBLIC]]
    assert outcome("https://receiver.test/") == "tls_failed"
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    assert [outcome("https://receiver.test/"), outcome("https://other.test/")] == ["accepted", "tls_failed"]


def test_addresses_are_checked_as_they_are_entered():
    for url in ("https://a.test", "HTTP://worker:8080/x?y", "https://bücher.test/", "http://[2606:2800::1]/"):
        check_url(url)
    private = ("http://localhost/", "http://127.0.0.1:8000/", "http://[::ffff:10.0.0.1]/")
    malformed = (
        "a.test",
        "ftp://a.test/",
        "http://u:p@a.test/",
        "http://a.test:99999/",
        "http://a.test/\r\nX: y",
    )
    for url in (*private, *malformed, "http://a..test/", "http://[1]/", "http://"):
        with pytest.raises(ValidationError):
            check_url(url)
