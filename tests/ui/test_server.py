"""Who gets in: real servers on loopback, with a mock OAuth provider and a proxy's headers."""

import http.client
import secrets
from http.cookies import SimpleCookie
from pathlib import Path
from threading import Event
from urllib.parse import parse_qs, urlencode, urlsplit

import panel as pn
import pytest
from bokeh.util.token import generate_jwt_token
from tornado.httputil import HTTPHeaders, HTTPServerRequest, RequestStartLine
from tornado.web import Application, RequestHandler

from kdash.cli import run
from kdash.errors import DataError
from kdash.ui.explorer import serve
from kdash.ui.server import Gate, checked_passwords, start

NAME = "kdash.example.org"
PANELS_GLOBALS = ("oauth_provider", "oauth_key", "oauth_secret", "oauth_extra_params")


@pytest.fixture
def listen():
    """Starts a server of one small page, and gives its port."""
    before = {name: getattr(pn.config, f"_{name}") for name in (*PANELS_GLOBALS, "cookie_secret")}
    threads = []

    def started(**options):
        name, running = secrets.token_hex(), Event()
        page = {"/": lambda: pn.pane.Str("the page")}
        threads.append(start(page, port=0, show=False, threaded=True, server_id=name, **options))
        threads[-1].asyncio_loop.call_soon_threadsafe(running.set)
        assert running.wait(60)
        return pn.state._servers[name][0].port

    yield started
    pn.state.kill_all_servers()
    for thread in threads:
        thread.join()
    pn.config.param.update({f"_{name}": value for name, value in before.items()})


def ask(port, path="/", form=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    if form:
        headers["Content-Type"] = "application/x-www-form-urlencoded"
    connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
    response = connection.getresponse()
    response.text = response.read().decode(errors="replace")
    connection.close()
    return response


def handshake(port, host, origin):
    """The status with which a WebSocket is answered."""
    token = generate_jwt_token(secrets.token_hex())
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec_WebSocket_Version": "13"}
    upgrade |= {"Sec_WebSocket_Key": "a" * 22 + "==", "Sec_WebSocket_Protocol": f"bokeh, {token}"}
    return ask(port, "/ws", Host=host, Origin=origin, **upgrade).status


def cookies(response):
    """Those that a response sets, rather than clears."""
    jar = SimpleCookie()
    for line in response.headers.get_all("Set-Cookie", []):
        jar.load(line)
    return {name: cookie for name, cookie in jar.items() if cookie.value}


def sent_back(response):
    return "; ".join(f"{name}={c.coded_value}" for name, c in cookies(response).items())


def test_only_loopback_names_are_answered(listen):
    port = listen()
    for host in (f"127.0.0.1:{port}", f"localhost:{port}", "LOCALHOST:8000"):
        assert ask(port, Host=host).status == 200, host
        assert handshake(port, host, f"http://{host}") == 101, host
    assert ask(port, "/favicon.ico", Host=f"[::1]:{port}").status == 200
    for name in ("other.example", "localhost.other.example", "127.0.0.1.other.example", "0.0.0.0"):
        host = f"{name}:{port}"
        for path in ("/", "/autoload.js", "/static/js/bokeh.min.js", "/absent"):
            refusal = ask(port, path, Host=host, X_Forwarded_Host="localhost")
            assert refusal.status == 403 and "--allow-websocket-origin" in refusal.text
        assert handshake(port, host, f"http://{host}") == 403
    assert ask(port, X_Forwarded_Host="other.example").status == 403
    for origin in ("http://other.example", "http://127.0.0.1:1", "null"):
        assert handshake(port, f"127.0.0.1:{port}", origin) == 403


def test_given_names_are_answered_beside_loopback(listen):
    port = listen(websocket_origin=[NAME, "*.school.example:5006"])
    for host in (NAME, "a.school.example:5006", f"127.0.0.1:{port}"):
        assert ask(port, Host=host).status == 200
        assert handshake(port, host, f"https://{host}") == 101
    assert handshake(port, f"127.0.0.1:{port}", f"https://{NAME}") == 101
    assert ask(port, Host=f"{NAME}.other.example").status == 403
    with pytest.raises(DataError, match="takes a name"):
        start({}, websocket_origin=f"https://{NAME}")


@pytest.mark.parametrize(
    ("host", "admitted"), [("192.0.2.7:5006", True), (NAME, True), ("other.example", False)]
)
def test_a_server_on_all_addresses_answers_to_numbers_but_not_to_any_name(host, admitted):
    line = RequestStartLine("GET", "/", "HTTP/1.1")
    request = HTTPServerRequest(start_line=line, headers=HTTPHeaders({"Host": host}))
    gate = Gate(Application([("/", RequestHandler)]), "0.0.0.0", [NAME])
    handler = gate.find_handler(request).handler_class
    assert (handler is RequestHandler, request.protocol) == (admitted, "http")


# What proxies in their usual settings tell the server, and where the visitor then is.
PROXIES = [
    ({"Host": NAME, "X_Forwarded_Proto": "https"}, f"https://{NAME}"),
    ({"Host": NAME}, f"https://{NAME}"),
    ({"X_Forwarded_Host": NAME}, f"https://{NAME}"),
    ({"X_Forwarded_Proto": "https, http"}, f"https://{NAME}"),
    ({"Forwarded": f'for=192.0.2.7;proto=https;host="{NAME}:8443"'}, f"https://{NAME}:8443"),
    ({"Host": NAME, "X_Forwarded_Proto": "http"}, f"http://{NAME}"),
    ({"Host": "localhost:5006"}, "http://localhost:5006"),
]


def test_a_password_login_is_secure_behind_tls(listen, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "users.json").write_text('{"ann": "sesame"}', encoding="utf-8-sig")
    port = listen(basic_auth="~/users.json", websocket_origin=NAME)
    for headers, site in PROXIES:
        assert ask(port, **headers).status == 302
        login = ask(port, "/login", {"username": "ann", "password": "sesame"}, **headers)
        secure = {name: bool(cookie["secure"]) for name, cookie in cookies(login).items()}
        assert secure == dict.fromkeys(["user", "id_token"], site.startswith("https")), headers
        assert ask(port, Cookie=sent_back(login), **headers).status == 200
    (tmp_path / "users.json").unlink()
    for path in ("~/users.json", str(tmp_path / "users.json")):
        assert not cookies(ask(port, "/login", {"username": "ann", "password": path}))


def test_oauth_returns_to_the_address_that_the_visitor_used(listen):
    returns = []

    class Provider(RequestHandler):
        def post(self):
            returns.append(self.get_argument("redirect_uri"))
            self.write({"access_token": "token"})

        def get(self):
            self.write({"email": "ann@example.org"})

    provider = f"http://127.0.0.1:{listen(extra_patterns=[('/provider', Provider)])}/provider?"
    port = listen(
        websocket_origin=NAME,
        oauth_provider="generic",
        oauth_key="key",
        oauth_secret="secret",
        oauth_extra_params=dict.fromkeys(["AUTHORIZE_URL", "TOKEN_URL", "USER_URL"], provider),
    )
    for headers, site in PROXIES:
        away = ask(port, "/login", **headers)
        query = parse_qs(urlsplit(away.headers["Location"]).query)
        answer = urlencode({"code": "code", "state": query["state"][0]})
        back = ask(port, f"/login?{answer}", Cookie=sent_back(away), **headers)
        assert query["redirect_uri"] == [returns.pop()] == [site]
        given = {**cookies(away), **cookies(back)}
        assert {"panel-oauth-state", "user", "access_token"} <= given.keys()
        assert {bool(cookie["secure"]) for cookie in given.values()} == {site.startswith("https")}
        assert ask(port, Cookie=sent_back(back), **headers).status == 200


@pytest.mark.parametrize(
    "given",
    [
        *("users.json", "USERS.JSON", "users.json ", "users.yaml", "~/absent", "./absent"),
        *("/absent/users", "$HOME/users", r"C:\kdash\users", "conf/absent", Path("absent")),
    ],
)
def test_a_missing_file_is_never_the_password(given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("conf").mkdir()
    with pytest.raises(DataError, match="Cannot read the password file"):
        start({}, basic_auth=given)


@pytest.mark.parametrize(
    "content", [b"", b"{}", b"{ann: x}", b'"x"', b'["x"]', b'{"ann": ""}', b'{"ann": 1}', b"\xff"]
)
def test_a_file_without_usable_passwords_is_refused(content, tmp_path):
    (tmp_path / "users").write_bytes(content)
    with pytest.raises(DataError, match=r"The password file .* must"):
        start({}, basic_auth=str(tmp_path / "users"))


def test_passwords_stay_passwords():
    for password in ("a long password", "Zm9v/YmFy+cQ==", "~tilde", "1.5", "x" * 5000):
        assert checked_passwords(password) == password


@pytest.mark.parametrize(("given", "cause"), [("users.json", "Cannot read"), ("", "empty")])
def test_every_way_to_give_a_password_is_checked(given, cause, monkeypatch, capsys):
    with pytest.raises(DataError, match=cause):
        serve(basic_auth=given)
    assert run(["teach", "--basic-auth", given]) == 2
    monkeypatch.setenv("KDASH_BASIC_AUTH", given)
    assert run(["serve"]) == 2
    assert [cause in line for line in capsys.readouterr().err.splitlines()] == [True, True]
