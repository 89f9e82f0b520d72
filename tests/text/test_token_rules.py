"""Each kind of fault in handling text. Spaces part the expected tokens, and | the sentences."""

from itertools import pairwise

import pyarrow as pa
import pytest

from ner_core.text import Tokenizer
from ner_core.text.name_keys import name_keys
from ner_core.text.spelling import OPAQUE


def read(text):
    """The clean spellings of the text's tokens, with ∅ for one that cannot be part of a name."""
    tokenizer = Tokenizer()
    tokens = tokenizer.tokenize(pa.array([text]))
    words = [
        "∅" if flags & OPAQUE else tokenizer.spelling(w)
        for w, flags in zip(tokens.word, tokens.flags, strict=True)
    ]
    bounds = tokens.sentence_tokens
    return " | ".join(" ".join(words[first:stop]) for first, stop in pairwise(bounds))


KINDS = {
    "emoji": [
        ("🇳🇴Oslo❤️‍🔥Bergen", "∅ Oslo ∅ Bergen"),
        ("1️⃣Oslo 2️⃣Томск", "1 ∅ Oslo 2 ∅ Томск"),
        ("Acme™ and Acme®", "Acme ™ and Acme ®"),
        ("𝐎𝐬𝐥𝐨 Ｏｓｌｏ", "Oslo Oslo"),
    ],
    "invisible": [
        ("\ufeffOs\u00adlo\u200e, \u202aТо\u200dмск\u202c", "Oslo , Томск"),
        ("to\u200bOslo with Ada\u2060Byrne", "to Oslo with Ada Byrne"),
        ("Ada\u00a0K.\u202fByrne\u3000left\x00", "Ada K. Byrne left"),
    ],
    "marks": [
        ("Томск\u0301 И\u0306ошкар-Ола\u0301 Оре\u0308л", "Томск Йошкар-Ола Орёл"),
        ("Jose\u0301 Sheﬃeld", "José Sheffield"),
    ],
    "look-alikes": [
        ("Toмcк Кострoмá Ростов-нa-Дону Нью-Oрлеан", "Томск Кострома Ростов-на-Дону Нью-Орлеан"),
        ("Оslо Bοstοn Іreland TNFα", "Oslo Boston Ireland TNFα"),
    ],
    "initials": [
        ("by J.R.R.Byrne and A. K. Hale.", "by J.R.R. Byrne and A. K. Hale ."),
        ("Пришёл Дж.Смит, а с ним Орлов В.И.", "Пришёл Дж. Смит , а с ним Орлов В.И."),
        ("Take vitamin D. Ada Byrne does.", "Take vitamin D . | Ada Byrne does ."),
        ("It was Charles I. The rest fled.", "It was Charles I . | The rest fled ."),
        ("Это при Петре I. Орлов согласен.", "Это при Петре I . | Орлов согласен ."),
        ("Ask Byrne, J., or Hale, K. (2019).", "Ask Byrne , J. , or Hale , K. ( 2019 ) ."),
    ],
    "abbreviations": [
        ("Dr. Byrne of St. Albans has a Ph.D. in law.", "Dr. Byrne of St. Albans has a Ph.D. in law ."),
        ("He met Hun Sen. The talks failed.", "He met Hun Sen . | The talks failed ."),
        ("It left the U.K. A year passed.", "It left the U.K. | A year passed ."),
        ("See Act No. 12 of Acme plc. Byrne did.", "See Act No . 12 of Acme plc . | Byrne did ."),
        (
            "The U . S . Navy and Dr . Hale left . Ada too .",
            "The U . S . Navy and Dr . Hale left . | Ada too .",
        ),
        ("They use .NET today", "They use . NET today"),
        ("Это Хо Ши Мин. Орлов ждал 5 мин. у входа.", "Это Хо Ши Мин . | Орлов ждал 5 мин. у входа ."),
        ("На ул.Мира в г.Томске в 1990 г. Орлов жил.", "На ул. Мира в г. Томске в 1990 г. | Орлов жил ."),
    ],
    "hyphens": [
        ("an Oslo-based, anti‑NATO group", "an Oslo - based , anti - NATO group"),
        ("Томск–Омск, Улан‐Удэ, аль-Каида, мини-Давос", "Томск – Омск , Улан-Удэ , аль-Каида , мини - Давос"),
        ("in Shef-\nfield, an Oslo-\nbased firm", "in Sheffield , an Oslo - based firm"),
        ("в Кост-\r\n  роме и Улан-\nУдэ, в Ом\u00ad\nске", "в Костроме и Улан-Удэ , в Омске"),
    ],
    "apostrophes": [
        ("O’Neil’s and the Hales' 'Acme'", "O'Neil 's and the Hales ' ' Acme '"),
        ("Кот-д'Ивуар с Google'ом", "Кот-д'Ивуар с Google ' ом"),
    ],
    "addresses": [
        ("(see https://example.org/Oslo_(city)), then", "( see ∅ ) ) , then"),
        ("www.Example.org/Oslo example.me/Oslo Lenta.ru", "∅ ∅ Lenta.ru"),
        ("из Томскаhttps://example.org/a", "из Томска ∅"),
        ("Ada.Byrne+x@example.org, Иван.Орлов@пример.рф. @ada_b #Oslo", "∅ , ∅ . | @ada_b # Oslo"),
    ],
    "markup": [
        ('<h1>Oslo</h1><a\nhref="/Bergen">Ada</a> Byrne<br/>Hale', "Oslo | Ada Byrne | Hale"),
        ("AT&amp;T&amp;nbsp;O&#146;Neil Jos&eacute; &#x41;da", "AT&T O'Neil José Ada"),
        ("<style>p{font:Arial}</style>Ada<!-- Hale --> left<script>if(a<b)Go()</script>", "Ada left"),
        ("Acme <ACM> fell, 1 < 2, <!-- Ada", "Acme < ACM > fell , 1 < 2 , < ! -- Ada"),
        ("**Ada** _Hale_ [Oslo](http://example.org)", "** Ada ** _ Hale _ [ Oslo ] ( ∅ )"),
        (r"in Oslo.\r\n\r\nAda left C:\new", r"in Oslo . | Ada left C : \ new"),
    ],
    "lines": [
        ("Guests:\nAda Byrne\r\nTom Hale\tOslo", "Guests : | Ada Byrne | Tom Hale | Oslo"),
        ("The talks in New\nYork were led by Ada\nByrne.", "The talks in New York were led by Ada Byrne ."),
        ("On Friday Ada\nByrne flew home.", "On Friday Ada Byrne flew home ."),
        ("Snow in Oslo\n \nBergen is next\fAda", "Snow in Oslo | Bergen is next | Ada"),
        ("Snow in Oslo\nBergen " + "is next and " * 12, "Snow in Oslo | Bergen" + " is next and" * 12),
    ],
    "missing spaces": [
        (
            "in Oslo.EU states met in Paris.De Gaulle left",
            "in Oslo . | EU states met in Paris . | De Gaulle left",
        ),
        ("в Омске!Орлов(Томск)и Тула/Тверь", "в Омске ! | Орлов ( Томск ) и Тула / Тверь"),
        ("It rose 3.5% to 1,200.Ada left", "It rose 3.5 % to 1,200 . | Ada left"),
    ],
    "sentences": [
        ('"Go." Ada left. "Why?" she asked.', '" Go . " | Ada left . | " Why ? " she asked .'),
        ("«Кто там?» — спросил он. — Я.", "« Кто там ? » — спросил он . | — Я."),
        ("we left. it rained", "we left . | it rained"),
    ],
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [pytest.param(*case, id=f"{kind}-{i}") for kind, cases in KINDS.items() for i, case in enumerate(cases)],
)
def test_text_is_read_as_a_person_would(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("names", "other"),
    [
        (["Нижний Новгород", "НИЖНЕГО НОВГОРОДА", "«Нижнем Новгороде»"], "Великий Новгород"),
        (["Пётр Орлов", "Петром Орловым"], "Орлов Пётр"),
        (["U.S.", "US", "u.s"], "USA"),
        (["Zoë Smith-Hale", "zoe smith hale"], "Zoe Smith"),
    ],
)
def test_spellings_of_a_name_share_a_key(names, other):
    *keys, other_key = name_keys(Tokenizer(), pa.array([*names, other]))
    assert len(set(keys)) == 1
    assert other_key not in keys
