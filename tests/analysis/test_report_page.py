"""The report and a notebook's view of a text, in a real browser."""

import pytest
from browsing import MARKUP, fits_a_phone, markup_stayed_text
from made_up_output import batch, row

from ner_core.analysis.report import render_report
from ner_core.analysis.summary import Summary, Tally
from ner_core.document import DISPLAYED_CHARS, TaggedText

USUAL = [row(str(number), "[Ada|PER] left [Oslo|LOC|0.4] for [Oslo|LOC]") for number in range(60)]


def summarise(rows):
    tally = Tally()
    tally.add(batch(rows))
    return tally.summary()


@pytest.fixture
def show(page, tmp_path):
    def show(html):
        (tmp_path / "page.html").write_text(html, "utf-8")
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "page.html").as_uri())
        assert len(requests) == 1, "the page is not self-contained"
        return page

    return show


def table(page, section):
    return [line.split() for line in page.locator(f"#{section} tr").all_inner_texts()[1:]]


def test_a_usual_night_shows_its_counts_beside_those_before(show):
    html = render_report(summarise(USUAL), night="2026-03-02", previous=summarise(USUAL[:50]))
    page = show(html)
    assert page.inner_text("#verdict") == "Nothing unusual"
    assert page.locator(".figure").first.inner_text().split() == ["Documents", "60", "▲", "20%", "from", "50"]
    assert table(page, "top") == [["Oslo", "LOC", "120", "100"], ["Ada", "PER", "60", "50"]]
    assert table(page, "type") == [["LOC", "120", "67%", "67%"], ["PER", "60", "33%", "33%"]]
    heights = page.eval_on_selector_all(".histogram i", "bars => bars.map(bar => bar.offsetHeight)")
    assert heights[8] == pytest.approx(heights[19] / 2, abs=1)
    assert sum(heights) == heights[8] + heights[19] > 0


def test_a_broken_feed_is_the_first_thing_seen_even_on_a_phone(show):
    broken = [row(f"b{n}", status="broken_record", error="Line " + "x" * 400, lang=None) for n in range(40)]
    page = show(render_report(summarise(USUAL[:20] + broken), previous=summarise(USUAL)))
    assert fits_a_phone(page)
    assert "40 of 60 rows could not be read" in page.inner_text("#verdict")
    assert page.locator("#verdict").bounding_box()["y"] < 200
    assert page.locator(".example").count() == 3


def test_an_empty_run_has_a_report(show):
    assert "no documents" in show(render_report(Summary(), previous=summarise(USUAL))).inner_text("#verdict")


def test_markup_in_the_report_stays_text(show):
    named = row("1", "[Ada|PER]", version=MARKUP)
    named["entities"][0] |= {"entity_name": MARKUP, "type": MARKUP}
    page = show(render_report(summarise([named, row(MARKUP, status="too_long", error=MARKUP)]), night=MARKUP))
    assert markup_stayed_text(page)
    assert page.inner_text("#top bdi") == page.inner_text("#examples bdi") == MARKUP
    assert fits_a_phone(page)


def displayed(show, saved):
    return show('<meta charset="utf-8">' + TaggedText.from_row(saved["text"], saved)._repr_html_())


def test_a_text_shows_itself_with_links_and_right_highlights_after_emoji(show):
    saved = row("1", f"👩‍🔬😀 {MARKUP} [Ada|PER] 🇳🇴 [Oslo|LOC]")
    saved["entities"][0] |= {"entity_name": f'">{MARKUP}', "entity_id": f'enwiki:">{MARKUP}'}
    page = displayed(show, saved)
    assert markup_stayed_text(page)
    assert MARKUP in page.inner_text("body")
    assert page.locator("mark a").all_inner_texts() == ["Ada", "Oslo"]
    assert page.locator("mark small").all_inner_texts() == ["PER", "LOC"]
    assert page.locator("mark a").last.get_attribute("href") == "https://www.wikidata.org/wiki/Q585"


def test_a_book_shows_only_its_start(show):
    page = displayed(show, row("1", "[Ada|PER] " + "word " * DISPLAYED_CHARS + "[Oslo|LOC]"))
    assert page.locator("mark").count() == 1
    assert "2 names in all" in page.inner_text("body")
