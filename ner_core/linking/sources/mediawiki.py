"""A page of a MediaWiki XML dump, as plain text with links."""

import html
import re
from typing import NamedTuple
from xml.etree import ElementTree

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

from ner_core.errors import DataError
from ner_core.linking.knowledge_base import TITLE, document_key
from ner_core.linking.sources.evidence import DISAMBIGUATION, REDIRECT, Link, Page
from ner_core.schema import LANGUAGES

PAGE_END = "</page>"
CLOSING_TAG = "</mediawiki>"

# Every wiki takes the English prefixes and these short ones, though its header does not list them.
_PREFIXES = (
    "file", "image", "media", "category", "template", "help", "user", "talk", "special", "portal", "project",
    "wikipedia", "wp", "вп", "изображение", "wiktionary", "wikisource", "wikiquote", "wikibooks", "wikinews",
    "wikivoyage", "wikispecies", "wikiversity", "commons", "meta", "doi",
)  # fmt: skip
_OTHER_WIKI = re.compile(r"[a-z]{1,4}(-[a-z-]+)?|simple")
_LIST_OF_MEANINGS = re.compile(
    r"\{\{\s*([\w ]*disambiguation|disambig|disamb|dab|hndis|geodis|surname|given name"
    r"|неоднозначность|многозначность|список однофамильцев|список тёзок)\s*[|}]",
    re.IGNORECASE,
)
_LINK_TRAIL = re.compile(r"[a-zа-яё]+")  # [[Москв]]е shows as one word
_EMPHASIS = re.compile(r"''+")
_HIDDEN_TAGS = ("ref", "references", "gallery", "math", "timeline", "imagemap", "syntaxhighlight", "score")


class Wiki(NamedTuple):
    lang: str
    prefixes: frozenset[str]  # of the namespaces other than articles, in lower case


def read_header(start: str, source: str) -> Wiki:
    """The language and the namespaces, from the text before the first page."""
    lang = re.search(r'<mediawiki\b[^>]*\bxml:lang="([^"]*)"', start)
    if "<mediawiki" not in start:
        raise DataError(f"{source} is not a MediaWiki XML dump: it does not start with <mediawiki>.")
    code = lang[1].partition("-")[0] if lang else "en"
    if code not in LANGUAGES:
        raise DataError(f'{source} is a dump in the language "{code}". Give an English or a Russian one.')
    names = re.findall(r"<namespace\b[^>]*>([^<]+)</namespace>", start)
    return Wiki(code, frozenset([*_PREFIXES, *map(str.lower, names)]))


def read_page(record: str, wiki: Wiki) -> Page | None:
    """The article in the text up to a `</page>`. Raises ParseError where that is not XML."""
    start = record.find("<page>")
    if start < 0:
        return None
    page = ElementTree.fromstring(record[start:] + PAGE_END)
    title = page_title(page.findtext("title", ""), wiki)
    if title is None or page.findtext("ns", "0") != "0":
        return None
    markup = page.findtext("revision[last()]/text", "")
    if (redirect := page.find("redirect")) is not None:
        target = page_title(redirect.get("title", ""), wiki)
        return Page(0, wiki.lang, "", [], title, REDIRECT, target) if target else None
    writer = _PlainText(wiki)
    writer.add(mwparserfromhell.parse(markup, skip_style_tags=True))
    text = "".join(writer.parts)
    source = DISAMBIGUATION if _LIST_OF_MEANINGS.search(markup) else TITLE
    return Page(document_key(text), wiki.lang, text, writer.links, title, source)


def page_title(target: str, wiki: Wiki) -> str | None:
    """The article that a link leads to, spelled as MediaWiki stores it; None for any other page."""
    title = " ".join(html.unescape(target).partition("#")[0].replace("_", " ").split()).lstrip(": ")
    prefix, colon, _ = title.partition(":")
    if colon and (prefix.strip().lower() in wiki.prefixes or _OTHER_WIKI.fullmatch(prefix)):
        return None
    return title[0].upper() + title[1:] if title and "{" not in title else None


class _PlainText:
    """Collects what a reader sees, and where the links are in it."""

    def __init__(self, wiki: Wiki) -> None:
        self.parts: list[str] = []
        self.links: list[Link] = []
        self._wiki = wiki
        self._length = 0

    def add(self, code: Wikicode) -> None:
        for node in code.nodes:
            if isinstance(node, nodes.Text):
                self._add_text(node.value)
            elif isinstance(node, nodes.Wikilink):
                self._add_link(node)
            elif isinstance(node, nodes.HTMLEntity):
                self._write(node.normalize().encode(errors="replace").decode())
            elif isinstance(node, nodes.Heading):
                self.add(node.title)
            elif isinstance(node, nodes.Tag) and str(node.tag).lower() not in _HIDDEN_TAGS:
                self._add_apart(node.contents)
            elif isinstance(node, nodes.Template):
                # Infoboxes hold many of a page's links; other parameters are mostly settings.
                for parameter in node.params:
                    if any(isinstance(inner, nodes.Wikilink) for inner in parameter.value.nodes):
                        self._add_apart(parameter.value)

    def _add_apart(self, code: Wikicode) -> None:
        self._write(" ")
        self.add(code)
        self._write(" ")

    def _add_text(self, text: str) -> None:
        if self.links and self.links[-1].end == self._length and (trail := _LINK_TRAIL.match(text)):
            self.links[-1] = self.links[-1]._replace(end=self._length + trail.end())
        self._write(_EMPHASIS.sub("", text))

    def _add_link(self, link: nodes.Wikilink) -> None:
        title = page_title(str(link.title), self._wiki)
        if title is None:
            return
        start = self._length
        self._write(_EMPHASIS.sub("", (link.text or link.title).strip_code()).strip())
        if self._length > start:
            self.links.append(Link(start, self._length, title))

    def _write(self, text: str) -> None:
        self.parts.append(text)
        self._length += len(text)
