"""Which requests reach a server, and under what address the visitor made them."""

import ipaddress
import re
from collections.abc import Iterable
from typing import Any

from bokeh.server.util import match_host
from tornado.httputil import HTTPMessageDelegate, HTTPServerRequest, split_host_and_port
from tornado.routing import Router
from tornado.web import Application, RequestHandler

_REFUSAL = (
    "kdash does not answer to this name. "
    "Whoever runs the server can add it with --allow-websocket-origin.\n"
)


class Gate(Router):
    """Stands before all of an application's routes, WebSockets and static files included.

    Any web site can point its own name at this machine and then read what is served under it
    (DNS rebinding). So the only names answered are loopback's, `address` and those of `origins`.
    """

    def __init__(self, application: Application, address: str, origins: Iterable[str]) -> None:
        self._application = application
        self._on_loopback = is_loopback(address)
        self._address = address.lower()
        self._origins = list(dict.fromkeys(origins))

    def find_handler(self, request: HTTPServerRequest, **kwargs: Any) -> HTTPMessageDelegate:
        host = self._visited_host(request)
        # Both, since a page can add any header but Host to its own requests.
        if not (self._admits(request.host) and self._admits(host)):
            return self._application.get_handler_delegate(request, _Refusal)
        request.host = host
        # Panel takes OAuth's return address, and whether cookies are Secure, from these two.
        if self._visited_over_tls(request):
            request.protocol = "https"
        if "Upgrade" in request.headers and _is_same_origin(request):
            # Before 6.6, Tornado looks even the server's own pages up in Bokeh's list of origins.
            del request.headers["Origin"]
        return self._application.find_handler(request, **kwargs)

    def _admits(self, host: str) -> bool:
        """Ports do not matter here, and tunnels change them."""
        name = _name(host)
        if is_loopback(name) or (name and name == self._address):
            return True
        if not self._on_loopback and _as_ip(name) is not None:
            return True  # a number cannot be pointed elsewhere
        return any(match_host(name, _name(origin.removesuffix(":*"))) for origin in self._origins)

    def _visited_host(self, request: HTTPServerRequest) -> str:
        """A proxy may have replaced the Host with the address that it connects to."""
        if stated := _forwarded(request, "host"):
            return stated
        proxied = _forwarded(request, "proto") or _forwarded(request, "for")
        public = [o for o in self._origins if "*" not in o and not is_loopback(_name(o))]
        if proxied and is_loopback(_name(request.host)) and len(public) == 1:
            return _without_usual_port(public[0])
        return request.host

    def _visited_over_tls(self, request: HTTPServerRequest) -> bool:
        if stated := _forwarded(request, "proto"):
            return stated in ("https", "wss")
        if request.method == "POST" and "://" in (origin := request.headers.get("Origin", "")):
            return origin.startswith("https://")  # of the login form
        # Another name reaches loopback only through a proxy. If that is silent, assume the safer.
        return self._on_loopback and not is_loopback(_name(request.host))


class _Refusal(RequestHandler):
    def prepare(self) -> None:
        self.set_status(403)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(_REFUSAL)


def is_loopback(name: str) -> bool:
    address = _as_ip(name)
    return name.lower() == "localhost" if address is None else address.is_loopback


def _as_ip(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _name(host: str) -> str:
    return split_host_and_port(host.lower())[0].strip("[]").removesuffix(".")


def _without_usual_port(host: str) -> str:
    return re.sub(r":(80|443)$", "", host.lower())


def _is_same_origin(request: HTTPServerRequest) -> bool:
    _, found, host = request.headers.get("Origin", "").partition("://")
    return bool(found) and _without_usual_port(host) == _without_usual_port(request.host)


def _forwarded(request: HTTPServerRequest, field: str) -> str:
    """What the proxy nearest the visitor says, in an X-Forwarded header or as in RFC 7239."""
    if usual := request.headers.get(f"X-Forwarded-{field}", "").partition(",")[0].strip():
        return usual.lower()
    first = request.headers.get("Forwarded", "").partition(",")[0].lower()
    found = re.search(rf'(?:^|;)\s*{field}="?([^";\s]+)', first)
    return found[1] if found else ""
