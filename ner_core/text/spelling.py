"""What is known of a word from its bytes alone: its clean spelling, its flags and its keys."""

from collections.abc import Sequence

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.text import characters
from ner_core.text.addresses import AT, COLON, DOT
from ner_core.text.characters import compose, is_upper, kind_of, lower, plain, twin
from ner_core.text.hashing import SEED, Hash, as_int, mix
from ner_core.text.markup import HYPHEN, SLASH, read_quickly
from ner_core.text.word_lists import (
    ENGLISH_FUNCTION,
    FINAL_ABBREVIATION,
    FOREIGN_FUNCTION,
    RUSSIAN_FUNCTION,
    SCHEME,
    TITLE_ABBREVIATION,
    marks_of,
)

# Flags. The low byte holds the marks of word_lists.
CAPITALISED = 1 << 8
HAS_UPPER = 1 << 9
HAS_LOWER = 1 << 10
HAS_DIGIT = 1 << 11
LATIN = 1 << 12
CYRILLIC = 1 << 13
OTHER_SCRIPT = 1 << 14
FOREIGN_LETTER = 1 << 15  # one that neither English nor Russian has
OPAQUE = 1 << 16  # an address, an emoji or an overlong word: never part of a name
TERMINAL = 1 << 17
QUOTE = 1 << 18
CLOSING = 1 << 19
DOTTED = 1 << 20  # an abbreviation or initials, with the full stop
DASH = 1 << 21
LETTERS = LATIN | CYRILLIC | OTHER_SCRIPT
WORDLIKE = LETTERS | HAS_DIGIT

MAX_SPELLING = 100
_FUNCTION_MARKS = ENGLISH_FUNCTION | RUSSIAN_FUNCTION | FOREIGN_FUNCTION
_LIGATURES = np.array([[*map(ord, letters.ljust(3, "\0"))] for letters in ("ff", "fi", "fl", "ffi", "ffl")])
_FIRST_LIGATURE = 0xFB00
_STRESS = (0x300, 0x301)
_TERMINALS = tuple(map(ord, ".!?…。"))
_CLOSERS = tuple(map(ord, ")]}»”"))
_QUOTES = tuple(b"\"'")
_DASHES = tuple(map(ord, "-—"))
_SOFT_ENDINGS = tuple(map(ord, "аеиоуыэюяйь"))
_EM, _HA, _GHE, _O, _IE = map(ord, "мхгое")
_HARD_SIGN, _IOTATED = ord("ъ"), tuple(map(ord, "еёюя-"))
_MIN_STEM = 3
_HAS_DOT, _HAS_PATH = 1 << 29, 1 << 30


def _common_flags() -> np.ndarray:
    """The flags of each character up to the end of Cyrillic."""
    kinds = characters.KIND[:0x530]
    of_script = {
        characters.LATIN: LATIN | FOREIGN_LETTER,
        characters.CYRILLIC: CYRILLIC | FOREIGN_LETTER,
        characters.GREEK: OTHER_SCRIPT,
    }
    flags = np.where(kinds == characters.DIGIT, HAS_DIGIT, OTHER_SCRIPT * (kinds == characters.OTHER_LETTER))
    for code in np.flatnonzero(kinds <= characters.GREEK):
        small = chr(code).lower()[0]
        flags[code] = of_script[kinds[code]] | (HAS_LOWER if small == chr(code) else HAS_UPPER)
        if chr(code).isascii() or "а" <= small <= "я" or small == "ё":
            flags[code] &= ~FOREIGN_LETTER
    flags[[DOT, COLON]], flags[[SLASH, AT]] = _HAS_DOT, _HAS_PATH
    return flags.astype(np.int32)


_COMMON_FLAGS = _common_flags()


@hot_kernel
def spell(data: np.ndarray, i: int, end: int, listed: np.ndarray, chars: np.ndarray, first: int) -> int:
    """Write the token's clean spelling, MAX_SPELLING at most, at `chars[first:]`, and return its end."""
    stop = part = first
    scripts, line_ended = 0, False
    while i < end and stop - first <= MAX_SPELLING - _LIGATURES.shape[1]:
        code, i = read_quickly(data, i, end, listed)
        kind = kind_of(code)
        if kind <= characters.DIGIT and code < _FIRST_LIGATURE:
            # Before a small letter, a hyphen at the end of a line was only the typesetter's.
            stop -= line_ended and stop > first and chars[stop - 1] == HYPHEN and not is_upper(code)
            chars[np.uint64(stop)] = code
            stop, scripts, line_ended = stop + 1, scripts | 1 << kind, False
            continue
        if kind == characters.MARK and stop > first:
            stressed = code in _STRESS and kind_of(chars[stop - 1]) == characters.CYRILLIC
            if not stressed and compose(chars[stop - 1], code):
                chars[stop - 1] = compose(chars[stop - 1], code)
            if code < 0x370:
                continue
        line_ended |= kind == characters.NEWLINE
        if 0 <= code - _FIRST_LIGATURE < len(_LIGATURES):
            for k in range(_LIGATURES.shape[1]):
                chars[stop] = _LIGATURES[code - _FIRST_LIGATURE, k]
                stop += chars[stop] != 0
        elif not characters.INVISIBLE <= kind <= characters.NEWLINE:
            if code == DOT:
                _mend_script(chars, part, stop)
                part = stop
            chars[stop] = code
            stop += 1
    scripts &= ~(1 << characters.DIGIT)
    if scripts & (scripts - 1):
        _mend_script(chars, part, stop)
    return stop


@hot_kernel
def flags_of(
    data: np.ndarray, start: int, end: int, listed: np.ndarray, chars: np.ndarray, first: int, stop: int
) -> int:
    """The flags of the word with these bytes and this clean spelling."""
    flags = marks_of(listed, data, start, end) & _FUNCTION_MARKS
    seen = before = 0
    for i in range(np.uint64(first), np.uint64(stop)):
        code = as_int(chars[i])
        seen |= _COMMON_FLAGS[np.uint64(code)] if code < len(_COMMON_FLAGS) else _character_flags(code)
        if before == _HARD_SIGN and code not in _IOTATED:
            seen |= FOREIGN_LETTER  # Bulgarian has Russian's letters, but this one is a vowel there
        before = code
    flags |= seen & ~(_HAS_DOT | _HAS_PATH)
    has_dot, has_path = seen & _HAS_DOT != 0, seen & _HAS_PATH != 0 and chars[first] != AT
    if stop == first or stop - first > MAX_SPELLING - _LIGATURES.shape[1]:
        return OPAQUE
    is_web_address = has_dot and (
        has_path or (end - start > 4 and marks_of(listed, data, start, start + 3) & SCHEME != 0)
    )
    if (is_web_address and flags & LETTERS) or kind_of(chars[first]) == characters.EMOJI:
        return OPAQUE
    if flags & WORDLIKE == 0:
        return _punctuation_flags(chars[first])
    if chars[stop - 1] == DOT:
        flags |= DOTTED | (marks_of(listed, data, start, end - 1) & (FINAL_ABBREVIATION | TITLE_ABBREVIATION))
    return flags | (CAPITALISED if is_upper(chars[first]) else 0)


@inline
def key_of(chars: np.ndarray, first: int, stop: int, fold_case: bool) -> Hash:
    key = SEED
    for i in range(np.uint64(first), np.uint64(stop)):
        key = mix(key, lower(plain(chars[i])) if fold_case else plain(chars[i]))
    return key


def lower_keys(spellings: Sequence[str]) -> np.ndarray:
    """What `Words.lower` would be for each of these clean spellings."""
    chars = np.frombuffer("".join(spellings).encode("utf-32-le"), np.uint32)
    keys = np.empty(len(spellings), np.uint64)
    _lower_keys(chars, np.cumsum([0, *map(len, spellings)]), keys)
    return keys


@hot_kernel
def _lower_keys(chars: np.ndarray, offsets: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(keys)):
        keys[i] = key_of(chars, offsets[i], offsets[i + 1], True)


@hot_kernel
def stem_of(chars: np.ndarray, first: int, stop: int) -> Hash:
    """A key that ignores case and full stops, and that the cases of a Russian name mostly share."""
    key, part = SEED, first
    for i in range(first, stop + 1):
        if i == stop or chars[i] == HYPHEN:
            for k in range(part, _stem_end(chars, part, i)):
                if chars[k] != DOT:
                    key = mix(key, lower(plain(chars[k])))
            part = i + 1
    return key


@inline
def _stem_end(chars: np.ndarray, first: int, stop: int) -> int:
    # Endings are cut until none is left, so that Вадим and Вадимом meet.
    cut = 0
    while stop - first > _MIN_STEM:
        last, before = lower(plain(chars[stop - 1])), lower(plain(chars[stop - 2]))
        genitive = last == _GHE and cut == _O and before in (_O, _IE)
        if not (last in _SOFT_ENDINGS or genitive or (last in (_EM, _HA) and before in _SOFT_ENDINGS)):
            break
        cut, stop = last, stop - 1
    return stop


@hot_kernel
def _mend_script(chars: np.ndarray, first: int, stop: int) -> None:
    """Put a word that mixes scripts into Latin or Cyrillic, if look-alike letters allow it."""
    latin = cyrillic = only_latin = only_cyrillic = greek = 0
    for i in range(first, stop):
        greek += kind_of(chars[i]) == characters.GREEK
    for i in range(first, stop):
        if kind_of(chars[i]) == characters.GREEK and greek * 2 < stop - first:
            chars[i] = twin(chars[i])
        if kind_of(chars[i]) == characters.LATIN:
            latin += 1
            only_latin += twin(plain(chars[i])) == plain(chars[i])
        elif kind_of(chars[i]) == characters.CYRILLIC:
            cyrillic += 1
            only_cyrillic += twin(chars[i]) == chars[i]
    if latin == 0 or cyrillic == 0 or (only_latin and only_cyrillic):
        return
    to_cyrillic = only_cyrillic > 0 or (only_latin == 0 and cyrillic >= latin)
    for i in range(first, stop):
        if kind_of(chars[i]) == (characters.LATIN if to_cyrillic else characters.CYRILLIC):
            chars[i] = twin(chars[i]) if twin(chars[i]) != chars[i] else twin(plain(chars[i]))


@inline
def _character_flags(code: int) -> int:
    """The flags of a character past `_COMMON_FLAGS`."""
    kind = kind_of(code)
    if kind == characters.LATIN:
        return LATIN | FOREIGN_LETTER | (HAS_UPPER if is_upper(code) else HAS_LOWER)
    return OTHER_SCRIPT if kind == characters.OTHER_LETTER else HAS_DIGIT if kind == characters.DIGIT else 0


@inline
def _punctuation_flags(code: int) -> int:
    flags = TERMINAL if code in _TERMINALS else CLOSING if code in _CLOSERS else 0
    return flags | (QUOTE if plain(code) in _QUOTES else DASH if plain(code) in _DASHES else 0)
