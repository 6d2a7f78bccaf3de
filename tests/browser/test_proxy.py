"""Signing on through nginx, with TLS and an `auth_request` that stands in for the identity provider."""

import os
import shutil
import socket
import subprocess
import time

import pytest
from playwright.sync_api import expect

TERRATA = os.environ["TERRATA"]

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  ssl_certificate cert.pem; ssl_certificate_key key.pem;
  map $cookie_sso $groups { editor platform; default ""; }
  server {
    listen 127.0.0.1:%(identity)d;
    if ($cookie_sso = "") { return 401; }
    add_header X-Auth-Request-Email $cookie_sso@example.com;
    add_header X-Auth-Request-Groups $groups;
    return 204;
  }
  server {
    listen 127.0.0.1:%(sso)d ssl;
    location = /auth {
      internal;
      proxy_pass_request_body off;
      proxy_set_header Content-Length "";
      proxy_pass http://127.0.0.1:%(identity)d;
    }
    location / {
      auth_request /auth;
      auth_request_set $user $upstream_http_x_auth_request_email;
      auth_request_set $user_groups $upstream_http_x_auth_request_groups;
      proxy_set_header X-Forwarded-Email $user;
      proxy_set_header X-Forwarded-Groups $user_groups;
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
      proxy_set_header X-Forwarded-Host $http_host;
      proxy_pass http://127.0.0.1:%(terrata)d;
    }
  }
  server {
    listen 127.0.0.1:%(plain)d ssl;
    location / {
      proxy_set_header X-Forwarded-Email "";
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
      proxy_set_header Host $http_host;
      proxy_pass http://127.0.0.1:%(terrata)d;
    }
  }
}
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(port, process):
    while True:
        assert process.poll() is None
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proxy")
    ports = {name: free_port() for name in ["identity", "sso", "plain", "terrata"]}
    (folder / "nginx.conf").write_text(CONFIGURATION % ports)
    certificate = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem"
    subprocess.run(certificate.split(), cwd=folder, check=True, capture_output=True)
    env = {name: value for name, value in os.environ.items() if not name.startswith("TERRATA_")}
    env["TERRATA_DATA_DIR"] = str(folder / "data")
    flags = "--trusted-proxy 127.0.0.1 --user-header X-Forwarded-Email --group-role platform=editor --log warn"
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    with (
        subprocess.Popen(
            [TERRATA, "serve", f"--listen=127.0.0.1:{ports['terrata']}", *flags.split()], env=env
        ) as server,
        subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as proxy,
    ):
        try:
            wait_for(ports["terrata"], server)
            wait_for(ports["plain"], proxy)
            yield ports, env
        finally:
            proxy.terminate()
            server.terminate()


@pytest.fixture
def context(browser):
    with browser.new_context(ignore_https_errors=True) as context:
        yield context


def write_note(page, text):
    page.get_by_text("Add a team note").click()
    page.get_by_label("Team note").fill(text)


def test_the_proxy_names_the_user_and_nobody_else_can(site, context):
    base = f"https://127.0.0.1:{site[0]['sso']}"
    page = context.new_page()
    assert page.goto(base).status == 401
    context.add_cookies([{"name": "sso", "value": "reader", "url": base}])
    page.set_extra_http_headers({"X-Forwarded-Groups": "platform"})
    assert page.goto(f"{base}/inbox").status == 403
    context.add_cookies([{"name": "sso", "value": "editor", "url": base}])
    page.goto(f"{base}/bugs/lxd-546")
    write_note(page, "Through the proxy.")
    page.get_by_role("button", name="Add note").dblclick()
    expect(page.locator(".note")).to_contain_text(["Through the proxy.\neditor@example.com"])


def test_a_session_behind_tls_is_secure_and_a_form_outlives_it(site, context):
    ports, env = site
    token = subprocess.check_output(
        [TERRATA, "token", "create", "curator", "--role=editor"], env=env, text=True
    ).strip()
    page = context.new_page()

    def sign_in():
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()

    assert page.goto(f"https://127.0.0.1:{ports['plain']}/bugs/stackit-602").status == 401
    sign_in()
    write_note(page, "Written before the sign-in ended.")
    assert [(cookie["secure"], cookie["httpOnly"]) for cookie in context.cookies()] == [(True, True)]
    context.clear_cookies()
    page.get_by_role("button", name="Add note").click()
    sign_in()
    expect(page.locator(".note")).to_contain_text("Written before the sign-in ended.")
