"""Which addresses a requester may make the site connect to."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator

PUBLIC_IPV6 = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")
IETF_PROTOCOLS = ip_network("192.0.0.0/24")
"""Not public, though older releases of Python call most of it so."""


def is_allowed(text: str) -> bool:
    """Whether an IP address is public, or in a network that the admin has allowed."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        # Several kinds of IPv6 address lead to an IPv4 address that is written inside them.
        translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if any(address in network for network in settings.WEBHOOK_NETWORKS):
        return True
    ordinary = address in PUBLIC_IPV6 if address.version == 6 else address not in IETF_PROTOCOLS
    return ordinary and address.is_global and not address.is_multicast


class _HttpUrl(URLValidator):
    """Also takes a host without a domain, such as a container's name."""

    def __init__(self) -> None:
        host = rf"(?:{self.ipv6_re}|{self.hostname_re}{self.domain_re}\.?)"
        super().__init__(
            ["http", "https"],
            regex=rf"(?i)\Ahttps?://{host}(?::[0-9]{{1,5}})?(?:[/?#]\S*)?\Z",
            message="Give an address such as https://example.org/hook, without a user name or password.",
        )


def check_url(url: str) -> None:
    """Refuse what can be told without a name look-up. Names are checked each time that they are used."""
    _HttpUrl()(url)
    try:
        parts = urlsplit(url)
        host, _ = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise ValidationError("Its host or port is not valid.") from None
    try:
        allowed = is_allowed("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        return
    if not allowed:
        raise ValidationError(
            "That is a private address. The site's admin can allow it in CROWDLINK_WEBHOOK_NETWORKS."
        )
