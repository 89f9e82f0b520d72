import pytest
from hypothesis import given
from hypothesis import strategies as st

GROUPS = [
    ("[PER Ada Byrne] spoke. [PER Byrne] left.", ["Ada Byrne"] * 2),
    ("[PER BYRNE] WINS\n\n[PER Ada Byrne] won, and [PER Ada] smiled.", ["Ada Byrne"] * 3),
    ("[PER A. Byrne], [PER Ada Byrne] or [PER Ada K. Byrne]", ["Ada K. Byrne"] * 3),
    ("[PER ADA BYRNE] and [PER Ada Byrne]", ["Ada Byrne"] * 2),
    ("[PER Zoë O’Neil] or [PER Zoe O'Neil], then [PER O'Neil]", ["Zoë O'Neil"] * 3),
    (
        "[PER Ada Byrne] met [PER Tom Byrne]. [PER Byrne] left. [PER Ada Byrne] stayed. [PER Byrne] sang.",
        ["Ada Byrne", "Tom Byrne", "Tom Byrne", "Ada Byrne", "Ada Byrne"],
    ),
    ("[PER Ada Byrne], [PER Al Byrne] and [PER A. Byrne]", ["Ada Byrne", "Al Byrne", "A. Byrne"]),
    ("[PER Ron Paul] and [PER Paul Hale]; [PER Paul] won", ["Ron Paul", "Paul Hale", "Ron Paul"]),
    ("[PER Tom Hale] and [PER Tom Hale Jr.] met [PER Hale]", ["Tom Hale", "Tom Hale Jr.", "Tom Hale"]),
    ("[PER Ada Jordan] flew to [LOC Jordan]", ["Ada Jordan", "Jordan"]),
    ("the [ORG WHO], or [ORG World Health Organization]", ["World Health Organization"] * 2),
    ("[ORG Department of Justice] ([ORG DOJ])", ["Department of Justice"] * 2),
    ("[ORG Federal Bureau of Investigation] and [ORG F.B.I.]", ["Federal Bureau of Investigation"] * 2),
    ("[LOC U.S.], [LOC US] and [LOC United States]", ["United States"] * 3),
    ("[ORG Union Steel] in the [LOC US]", ["Union Steel", "US"]),
    ("[ORG Acme] is [ORG Acme Corp.] and [ORG ACME]", ["Acme Corp."] * 3),
    ("[ORG Kestrel Motor Co.] said [ORG Kestrel] grew", ["Kestrel Motor Co."] * 2),
    ("[ORG Leeds United] and [ORG Leeds]", ["Leeds United", "Leeds"]),
    ("[LOC New York] and [LOC York]", ["New York", "York"]),
]
RUSSIAN_GROUPS = [
    ("[PER С. П. Морозов] и [PER Сергей Морозов]", ["Сергей Морозов"] * 2),
    ("[PER Пётр Ковалёв], он же [PER Ковалев Петр]", ["Пётр Ковалёв"] * 2),
    ("[PER Сергей Морозов] молчал. Выступила [PER Морозова].", ["Сергей Морозов", "Морозова"]),
    ("[ORG Министерство внутренних дел] ([ORG МВД])", ["Министерство внутренних дел"] * 2),
    ("[ORG ПАО «Ромашка»] и «[ORG Ромашка]»", ["ПАО «Ромашка»"] * 2),
]


@pytest.mark.parametrize(("text", "heads"), GROUPS)
def test_english_mentions_follow_their_fullest_name(names, text, heads):
    assert names.heads("en", text) == heads


@pytest.mark.parametrize(("text", "heads"), RUSSIAN_GROUPS)
def test_russian_mentions_follow_their_fullest_name(names, text, heads):
    assert names.heads("ru", text) == heads


def test_groups_stay_inside_a_document(names):
    assert names.heads("en", "[PER Ada Byrne]", "", "[PER Byrne]") == ["Ada Byrne", "Byrne"]


def test_no_mentions(names):
    assert names.heads("en", "nothing here") == names.heads("ru") == []


WORDS = st.sampled_from(
    ["Ada", "A.", "B.", "Byrne", "BYRNE", "AB", "Jr.", "Inc", "the", "of", "&", "Co", "TA"]
)
NAMES = st.tuples(st.sampled_from(["PER", "ORG"]), st.lists(WORDS, min_size=1, max_size=4).map(" ".join))


@given(st.lists(st.lists(NAMES, max_size=12), max_size=3))
def test_a_document_is_grouped_as_if_alone_and_heads_are_its_own_names(names, documents):
    texts = [" , ".join(f"[{type} {name}]" for type, name in document) for document in documents]
    alone = [names.heads("en", text) for text in texts]
    assert names.heads("en", *texts) == [head for heads in alone for head in heads]
    for text, heads in zip(texts, alone, strict=True):
        assert set(heads) <= set(names.normals("en", text))
