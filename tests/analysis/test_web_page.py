"""`ner-core serve` as a user starts it: its API over HTTP, and its page in a real browser."""

import json
import re
import shutil
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from browsing import MARKUP, fits_a_phone, markup_stayed_text

from ner_core.store import BUNDLED
from ner_core.web.app import MAX_BODY_BYTES, MAX_CHARACTERS

SERVE = [sys.executable, "-c", "from ner_core.cli import main; main()", "serve"]
ENGLISH = "Helen Carter flew from London to Washington on Monday."
RUSSIAN = "Премию вручили Анне Смирновой в Москве."


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    russian = shutil.copy(BUNDLED / "ru.model", tmp_path_factory.mktemp("models") / "<b>ru.model")
    command = [*SERVE, "--port", "0", "--model", "bundled", "--model", russian]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def ask(address, body, headers=()):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=60)
    connection.request(
        "POST", "/api/tag", json.dumps(body) if isinstance(body, dict) else body, dict(headers)
    )
    answer = connection.getresponse()
    content = answer.read()
    return answer.status, json.loads(content) if "json" in answer.headers["Content-Type"] else content


def test_it_listens_on_loopback_and_answers_to_local_names_only(address):
    assert urlsplit(address).hostname == "127.0.0.1"
    assert ask(address, {"text": ENGLISH}, {"Host": "localhost"})[0] == 200
    assert ask(address, {"text": ENGLISH}, {"Host": "other.example"})[0] == 400


def test_the_api_gives_what_the_tagger_gives_with_every_candidate(address, tagger):
    status, answer = ask(address, {"text": ENGLISH})
    expected = tagger.tag(ENGLISH).to_dict()
    assert (status, answer["tokens"]) == (200, expected["tokens"])
    for found, wanted in zip(answer["entities"], expected["entities"], strict=True):
        assert found | {"candidates": found["candidates"][:5]} == wanted
    assert len(answer["entities"][-1]["candidates"]) > 5


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"text": "a" * (MAX_CHARACTERS + 1)}, 413, "100,001 characters. The limit is 100,000"),
        (b" " * (MAX_BODY_BYTES + 1), 413, "The limit is 100,000"),
        (b"Helen", 400, "not JSON"),
        (b'{"text": "\xff"}', 400, "not JSON"),
        (b"[" * 100_000, 400, "not JSON"),
        ({"text": 5}, 400, 'no string "text"'),
        ({"text": "a\ud83d"}, 400, "surrogate pair at offset 1"),
        ({"text": "a", "lang": "en"}, 400, "Unknown field 'lang'"),
        ({"text": "a", "model": "en.model"}, 404, "Choose among: bundled"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_with_the_cause(address, body, status, message):
    answered, answer = ask(address, body)
    assert answered == status
    assert message in answer["error"]


def test_a_text_at_the_limit_is_tagged(address):
    assert ask(address, {"text": "😀" * MAX_CHARACTERS})[0] == 200


def test_a_busy_port_is_named(address):
    port = str(urlsplit(address).port)
    done = subprocess.run([*SERVE, "--port", port], capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert done.stderr.startswith(f"Error: Cannot listen on 127.0.0.1:{port}")


@pytest.fixture
def find(page, address):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    page.wait_for_selector("option", state="attached")

    def find(text):
        page.fill("#text", text)
        page.click("text=Find names")
        page.wait_for_selector("body:not([aria-busy])")

    yield find
    assert all(url.startswith(address) for url in requests)


def test_highlights_are_right_after_emoji(page, find):
    text = "👩‍🔬😀 Helen Carter flew 🇬🇧 from London 𝟙𝟚 to Washington on Monday."
    find(text)
    assert page.locator("#highlights mark").all_text_contents() == ["Helen Carter", "London", "Washington"]
    assert page.text_content("#highlights") == text


def test_a_name_has_its_type_score_normal_form_and_linked_candidates(page, find):
    find(RUSSIAN)
    person, place = page.locator("#name-0"), page.locator("#name-1")
    assert person.locator("mark").get_attribute("data-type") == "PER"
    assert person.locator(".normal").inner_text().strip() == "Анна Смирнова"
    assert 0.5 < float(person.locator(".score").inner_text()) <= 1
    assert place.locator(".chosen a").get_attribute("href") == "https://www.wikidata.org/wiki/Q649"
    assert fits_a_phone(page)


def test_the_iob_view(page, find):
    find(ENGLISH)
    page.click("text=IOB")
    assert page.is_hidden("#highlights")
    assert page.inner_text("#iob").split()[:6] == ["Helen", "B-PER", "Carter", "I-PER", "flew", "O"]


def test_the_chosen_model_is_used(page, find):
    assert page.locator("option").all_inner_texts() == ["bundled", "<b>ru.model"]
    page.select_option("#model", "<b>ru.model")
    find(ENGLISH)
    assert "model" in page.inner_text("#message")
    find(RUSSIAN)
    assert page.is_hidden("#message")
    assert page.locator("#highlights mark").count() == 2


def test_an_oversized_or_blank_text_is_explained(page, find):
    find("word " * 30_000)
    assert "The limit is 100,000 characters" in page.inner_text("#message")
    find("  ")
    assert "Paste some text" in page.inner_text("#message")


def test_markup_in_a_text_stays_text(page, find):
    find(f"{MARKUP} {ENGLISH} {MARKUP}")
    assert markup_stayed_text(page)
    assert page.text_content("#highlights") == f"{MARKUP} {ENGLISH} {MARKUP}"


def test_markup_in_an_entitys_name_stays_text(page, find):
    def rename(route):
        answer = route.fetch().json()
        london = answer["entities"][1]
        london |= dict.fromkeys(("text", "type", "normal", "entity_name"), MARKUP)
        london["entity_id"] = MARKUP
        london["candidates"][0] |= dict.fromkeys(("id", "name", "freebase_id"), MARKUP)
        route.fulfill(json=answer)

    page.route("**/api/tag", rename)
    find(ENGLISH)
    assert markup_stayed_text(page)
    assert (
        page.inner_text("#name-1 .normal").strip() == page.locator("#name-1 a").first.inner_text() == MARKUP
    )
