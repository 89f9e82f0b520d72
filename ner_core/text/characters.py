"""What kind of character a code point is, and the tables that fold it."""

import unicodedata

import numpy as np

from ner_core.compiled import inline
from ner_core.text.hashing import as_int

# Kinds. Those up to DIGIT make up words.
LATIN, CYRILLIC, GREEK, DIGIT, MARK, OTHER_LETTER, INVISIBLE, SPACE, NEWLINE, PAGE, PUNCTUATION, EMOJI = (
    range(12)
)

REPLACEMENT, SOFT_HYPHEN = 0xFFFD, 0xAD
_CLASSIFIED = 0x20000
_FOLDED = 0x2300
_FIRST_MARK, _MARKS, _COMPOSED_BASES = 0x300, 0x30, 0x500
_SAME_LOOK = dict(zip("AaBCcEeëËHKkMOoPpTXxYy", "АаВСсЕеёЁНКкМОоРрТХхУу", strict=True))
_KIND_OF_CATEGORY = {
    **dict.fromkeys(["Lu", "Ll", "Lt", "Lo", "Lm"], OTHER_LETTER),
    **dict.fromkeys(["Mn", "Mc", "Me"], MARK),
    **dict.fromkeys(["Zs", "Cc"], SPACE),
    **{"Nd": DIGIT, "Cf": INVISIBLE, "Zl": NEWLINE, "Zp": PAGE},
}


def _kinds() -> np.ndarray:
    kinds = np.full(_CLASSIFIED, OTHER_LETTER, np.uint8)
    for code in (*range(0x2600), *range(0x2E00, 0x3040), *range(0xFE00, 0x10000)):
        kinds[code] = _KIND_OF_CATEGORY.get(unicodedata.category(chr(code)), PUNCTUATION)
    scripts = ((0, 0x2B0, LATIN), (0x370, 0x400, GREEK), (0x400, 0x530, CYRILLIC), (0x1E00, 0x1F00, LATIN))
    for first, stop, script in (*scripts, (0xFB00, 0xFB05, LATIN), (0xFF21, 0xFF5B, LATIN)):
        block = kinds[first:stop]
        block[block == OTHER_LETTER] = script
    kinds[0x20DD:0x20E5] = EMOJI  # the frames around keycaps
    for first, stop in ((0x2300, 0x2400), (0x25A0, 0x2C00), (0xE000, 0xF900), (0x1F000, _CLASSIFIED)):
        kinds[first:stop] = EMOJI
    kinds[0xFE00:0xFE10] = kinds[[0x34F, 0x115F, 0x1160, 0x3164]] = INVISIBLE
    kinds[[0x2BB, 0x2BC]] = PUNCTUATION
    kinds[0x2800] = SPACE
    kinds[[ord(c) for c in "\t\n\r\v\x85"]] = NEWLINE
    kinds[[0x0C, 0x1C, 0x1D, 0x1E]] = PAGE
    return kinds


def _table(*groups: tuple[str, str]) -> np.ndarray:
    """The identity, but for each group's characters, which map to the group's one."""
    table = np.arange(_FOLDED, dtype=np.uint16)
    for characters, target in groups:
        table[[ord(c) for c in characters]] = ord(target)
    return table


def _letter_tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    lower = _table()
    plain = _table(("«»“”„‟", '"'), ("‚‹›`", "'"), ("–‒―", "—"), ("ё", "е"), ("Ё", "Е"), ("ı", "i"))
    composed = np.zeros((_COMPOSED_BASES, _MARKS), np.uint16)
    for code in (*range(0x530), *range(0x1E00, 0x1F00)):
        lower[code] = ord(chr(code).lower()[0])
        parts = unicodedata.normalize("NFD", chr(code))
        if len(parts) > 1 and KIND[code] == LATIN:
            plain[code] = ord(parts[0])
        base = unicodedata.normalize("NFC", parts[:-1])
        if len(base) == 1 and ord(base) < _COMPOSED_BASES and 0 <= ord(parts[-1]) - _FIRST_MARK < _MARKS:
            composed[ord(base), ord(parts[-1]) - _FIRST_MARK] = code
    return lower, plain, composed


KIND = _kinds()
_LOWER, _PLAIN, _COMPOSED = _letter_tables()
_CLEAN = _table(("‐‑−", "-"), ("’‘ʼʻ´′", "'"))
_TWIN = _table(
    *_SAME_LOOK.items(),
    *((ru, en) for en, ru in _SAME_LOOK.items()),
    *zip("іѕјІЅЈ", "isjISJ", strict=True),
    *zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο", "ABEZHIKMNOPTYXo", strict=True),
)


@inline
def decode(data: np.ndarray, i: int, end: int) -> tuple[int, int]:
    """The code point at byte `i` and the next one's position. Never reads at or past `end`."""
    if i >= end:
        return 0, end
    lead = as_int(data[np.uint64(i)])
    if lead < 0x80:
        return lead, i + 1
    width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    if lead < 0xC0 or i + width > end:
        return REPLACEMENT, i + 1
    if width == 2:
        return (lead & 0x1F) << 6 | (data[np.uint64(i + 1)] & 0x3F), i + 2
    code = lead & (0x7F >> width)
    for k in range(i + 1, i + width):
        code = code << 6 | (data[k] & 0x3F)
    return code, i + width


@inline
def kind_of(code: int) -> int:
    if code < _CLASSIFIED:
        return KIND[np.uint64(code)]
    return INVISIBLE if 0xE0000 <= code < 0xE1000 else OTHER_LETTER


@inline
def lower(code: int) -> int:
    return _LOWER[np.uint64(code)] if code < _FOLDED else code


@inline
def is_upper(code: int) -> bool:
    return lower(code) != code


@inline
def clean(code: int) -> int:
    """One hyphen, one apostrophe, and no full-width, bold or italic forms."""
    if code < _FOLDED:
        return _CLEAN[np.uint64(code)]
    if 0x1D400 <= code < 0x1D6A4:
        letter = (code - 0x1D400) % 52
        return 0x41 + letter if letter < 26 else 0x61 + letter - 26
    return code - 0xFEE0 if 0xFF01 <= code <= 0xFF5E else code


@inline
def plain(code: int) -> int:
    """A clean character as keys see it: no accent on a Latin letter, ё as е, one quote and one dash."""
    return _PLAIN[np.uint64(code)] if code < _FOLDED else code


@inline
def twin(code: int) -> int:
    """The Cyrillic letter that looks like a Latin one, the Latin one like any other, or the letter itself."""
    return _TWIN[np.uint64(code)] if code < _FOLDED else code


@inline
def compose(base: int, mark: int) -> int:
    """The one code point for a letter and its mark, or 0."""
    known = base < _COMPOSED_BASES and _FIRST_MARK <= mark < _FIRST_MARK + _MARKS
    return _COMPOSED[base, mark - _FIRST_MARK] if known else 0
