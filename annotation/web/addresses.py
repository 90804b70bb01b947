"""Which network address a request came from, when a proxy may stand between."""

import os
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from django.http import HttpRequest

from annotation.errors import UserError

Networks = tuple[IPv4Network | IPv6Network, ...]
MAX_FORWARDED = 500  # characters, from the end, which is what our own proxies wrote


def trusted_proxies() -> Networks:
    networks = []
    for entry in os.environ.get("BLINDPANEL_TRUSTED_PROXIES", "").replace(",", " ").split():
        try:
            networks.append(ip_network(entry, strict=False))
        except ValueError as error:
            wanted = "addresses or networks with commas between, such as 10.0.0.5,172.16.0.0/12"
            raise UserError(f"BLINDPANEL_TRUSTED_PROXIES must list {wanted}, not {entry!r}.") from error
    return tuple(networks)


def address_of(request: HttpRequest, proxies: Networks) -> str:
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "")[-MAX_FORWARDED:]
    return _nearest_stranger(request.META.get("REMOTE_ADDR", ""), forwarded, proxies)


@lru_cache(maxsize=4096)
def _nearest_stranger(peer: str, forwarded: str, proxies: Networks) -> str:
    """Each proxy adds its caller to the end. What comes before the first that we do not trust may be made up."""
    address = _parsed(peer) or ip_address("127.0.0.1")  # a Unix socket's peer has none
    for entry in reversed(forwarded.split(",")):
        trusted = address.is_loopback or any(address in network for network in proxies)
        if not trusted or not (caller := _parsed(entry.strip())):
            break
        address = caller
    # One household or phone has a whole /64 to choose from.
    return str(address if address.version == 4 else IPv6Network((int(address), 64), strict=False))


def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the port: 192.0.2.1:5000, [2001:db8::1]:5000."""
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
