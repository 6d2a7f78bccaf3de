"""Drives the pages in Chromium. Needs TERRATA (the binary) and AXE (axe.min.js); .ci/run sets both.

With SCREENSHOTS set to a folder, every page that is checked is also saved there.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

TERRATA = os.environ["TERRATA"]

KNOWN = """│ Error: Provider produced inconsistent result after apply
│
│ When applying changes to stackit_ske_cluster.prod["eu 1"], provider
│ "provider[\\"registry.terraform.io/stackitcloud/stackit\\"]" produced an unexpected
│ new value: .node_pools[4].taints[1].value: was null, but now cty.StringVal("").
"""
IN_HOUSE = """Error: Provider produced inconsistent result after apply

When applying changes to acme_queue.payroll, provider "provider[\\"tf.example.com/platform/acme\\"]" produced an unexpected new value: .owner: was cty.StringVal("Top-Secret"), but now cty.StringVal("top-secret").
"""
REWRAPPED = """12:00:01 [ci] │ Error: Provider produced inconsistent result after apply
12:00:01 [ci] │ When applying changes to module.a.acme_queue.other[2],
12:00:02 [ci] │ provider "provider[\\"tf.example.com/platform/acme\\"]" produced
12:00:02 [ci] │ an unexpected new value: .owner: was
12:00:02 [ci] │ cty.StringVal("Ops"), but now cty.StringVal("ops").
"""
LOCK_FILE = 'provider "registry.terraform.io/hashicorp/google-beta" {\n  version = "4.37.0"\n}\n'


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("TERRATA_")}
    return clean | {"TERRATA_DATA_DIR": str(tmp_path_factory.mktemp("data")), "TERRATA_LOG": "info"}


@pytest.fixture(scope="module")
def base(env, tmp_path_factory):
    log = tmp_path_factory.mktemp("log") / "server.log"
    with (
        log.open("w") as out,
        subprocess.Popen([TERRATA, "serve", "--listen", "127.0.0.1:0"], env=env, stderr=out) as server,
    ):
        while not (found := re.search(r"http://\S+", log.read_text())):
            with pytest.raises(subprocess.TimeoutExpired):
                server.wait(0.1)
        yield found[0]
        server.terminate()


@pytest.fixture
def open_page(browser, base):
    contexts = []

    def open_page(**options):
        contexts.append(browser.new_context(base_url=base, **options))
        return contexts[-1].new_page()

    yield open_page
    for context in contexts:
        context.close()


def paste(page, text, version=""):
    page.goto("/")
    page.get_by_label("Error or log").fill(text)
    page.get_by_label("Provider version").fill(version)
    page.get_by_role("button", name="Find the bug").click()


def sign_in(page, env, name):
    token = subprocess.check_output([TERRATA, "token", "create", name, "--role", "admin"], env=env, text=True)
    page.goto("/new")
    page.get_by_label("Token").fill(token.strip())
    page.get_by_role("button", name="Sign in").click()


def test_a_paste_is_answered_without_javascript(open_page):
    page = open_page(java_script_enabled=False)
    paste(page, KNOWN, "v0.35.0")
    expect(page.locator(".diagnostic h2")).to_have_text("Known bug. You run 0.35.0; fixed in 0.35.1.")
    expect(page.locator(".timeline .yours b")).to_have_text("0.35.0")
    expect(page.locator(".pair pre")).to_have_text(["null", '""'])


def test_the_keyboard_is_enough_and_commands_are_copied(open_page):
    page = open_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto("/")
    for key in ["Tab", "Enter", "Tab"]:
        page.keyboard.press(key)
    page.keyboard.insert_text(KNOWN)
    page.keyboard.press("Control+Enter")
    page.locator(".rerun .snippet button").last.press("Enter")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "terraform untaint 'stackit_ske_cluster.prod[\"eu 1\"]'"


def test_a_file_can_be_chosen_or_dropped(open_page):
    page = open_page()
    page.goto("/")
    page.locator("[name=file]").set_input_files(
        {"name": "a.log", "mimeType": "text/plain", "buffer": KNOWN.encode("utf-16")}
    )
    page.get_by_role("button", name="Find the bug").click()
    expect(page.locator(".match")).to_have_attribute("data-bug", "stackit-602")
    page.goto("/")
    files = page.evaluate_handle(
        "text => { const t = new DataTransfer(); t.items.add(new File([text], 'a.log')); return t }", KNOWN
    )
    page.dispatch_event("main", "drop", {"dataTransfer": files})
    expect(page.locator(".match")).to_have_attribute("data-bug", "stackit-602")


def test_a_version_can_be_added_to_an_upload(open_page):
    page = open_page()
    page.goto("/")
    log = 'stackit_ske_cluster.prod["eu 1"]: Creating...\n' + "a line of no interest\n" * 20_000 + KNOWN
    page.locator("[name=file]").set_input_files({"name": "a.log", "mimeType": "text/plain", "buffer": log.encode()})
    page.get_by_role("button", name="Find the bug").click()
    page.get_by_label("Provider version").fill("0.35.0")
    page.get_by_role("button", name="Find the bug").click()
    expect(page.locator(".diagnostic h2")).to_have_text("Known bug. You run 0.35.0; fixed in 0.35.1.")
    expect(page.locator(".rerun.unsafe")).to_contain_text("terraform untaint 'stackit_ske_cluster.prod[\"eu 1\"]'")


def test_back_from_a_bug_returns_to_the_answer(open_page):
    page = open_page()
    paste(page, KNOWN, "0.35.0")
    page.locator(".match h3 a").click()
    expect(page).to_have_url(re.compile("/bugs/stackit-602"))
    page.go_back()
    expect(page.locator(".diagnostic h2")).to_contain_text("You run 0.35.0")


@pytest.mark.parametrize("has_javascript", [True, False])
def test_an_oversized_file_is_refused_on_the_form(open_page, has_javascript):
    page = open_page(java_script_enabled=has_javascript)
    page.goto("/")
    page.get_by_label("Error or log").fill(KNOWN)
    page.get_by_label("Provider version").fill("0.35.0")
    too_much = b"x\n" * int(page.locator("#paste").get_attribute("data-largest"))
    page.locator("[name=file]").set_input_files({"name": "a.log", "mimeType": "text/plain", "buffer": too_much})
    page.get_by_role("button", name="Find the bug").click()
    expect(page.locator(".notice.bad:visible")).to_contain_text("terrata match")
    expect(page.get_by_label("Error or log")).to_have_value(KNOWN)
    expect(page.get_by_label("Provider version")).to_have_value("0.35.0")


def test_an_editor_makes_a_bug_from_a_paste_and_finds_it_again(open_page, env):
    page = open_page()
    sign_in(page, env, "curator")
    page.get_by_label("Error or log").fill(IN_HOUSE)
    page.get_by_role("button", name="Preview").click()
    expect(page.locator(".preview")).to_contain_text("acme_queue.example")
    assert "payroll" not in page.content() and "Top-Secret" not in page.content()
    page.get_by_label("Title").fill("Queue owners come back in lower case")
    page.get_by_label("Fixed in").fill("1.4.0")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("h1")).to_have_text("Queue owners come back in lower case")
    paste(page, REWRAPPED, "1.3.0")
    expect(page.locator(".match h3")).to_have_text("Queue owners come back in lower case")
    expect(page.locator(".diagnostic h2")).to_contain_text("fixed in 1.4.0")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1100), ("dark", 380)])
def test_every_page_is_accessible_and_fits_the_screen(open_page, env, scheme, width):
    page = open_page(color_scheme=scheme, viewport={"width": width, "height": 800})
    complaints = []
    page.on("console", lambda message: complaints.append(message.text) if "Content Security" in message.text else None)
    axe = Path(os.environ["AXE"]).read_text()

    def check(name):
        page.wait_for_load_state()
        assert not complaints
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
        page.evaluate(axe)
        violations = page.evaluate("axe.run({preload: false})")["violations"]
        assert [(found["id"], found["nodes"][0]["html"]) for found in violations] == [], name
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{scheme}-{name}.png", full_page=True)

    for number in range(5):
        page.goto("/")
        page.locator(".examples button").nth(number).click()
        check(f"example-{number}")
    sign_in(page, env, scheme)
    page.get_by_label("Error or log").fill(KNOWN)
    page.get_by_role("button", name="Preview").click()
    check("preview")
    for text in ["A *team* note.", " "]:
        page.goto("/bugs/google-12549")
        page.get_by_text("Add a team note").click()
        page.get_by_label("Team note").fill(text)
        page.get_by_role("button", name="Add note").click()
    check("refused-change")
    page.goto("/upgrade")
    page.locator("[name=lock_file]").fill(LOCK_FILE)
    page.get_by_role("button", name="Check").click()
    check("lock-file")
    paths = {
        "home": "/",
        "search": "/bugs?q=node+pools",
        "bug": "/bugs/google-12549?version=4.37.0",
        "edit": "/bugs/google-12549/edit",
        "history": "/bugs/google-12549/changes",
        "providers": "/providers",
        "provider": "/providers/hashicorp/helm",
        "resource": "/providers/hashicorp/helm?resource=helm_release&version=3.0.0",
        "upgrade": "/upgrade?provider=hashicorp/google-beta&from=4.33.0&to=4.37.0",
        "merge": "/bugs/google-12549/merge?into=google-12422",
        "revoke": f"/admin/revoke?name={scheme}",
        "missing": "/bugs/none",
    }
    for name, path in (paths | {name: f"/{name}" for name in ["sources", "inbox", "new", "admin", "sign-in"]}).items():
        page.goto(path)
        check(name)
