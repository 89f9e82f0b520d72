"""A key that a name in Latin letters shares with its Russian spelling: Barack Obama, Барака Обамы.

It keeps the consonants, with those merged that transcription mixes up, so it is only a guess.
"""

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.linking.forms import Runs
from ner_core.text import Tokenizer
from ner_core.text.characters import lower, plain
from ner_core.text.hashing import SEED, Hash, mix
from ner_core.text.spelling import LETTERS

NO_SOUND = np.uint64(0)
MIN_CONSONANTS = 4
_SALT = 0x736F756E64
_CLASSES = {
    "b": "bб", "d": "dд", "f": "fф", "g": "gгж", "k": "kcqк", "l": "lł" "л", "m": "mм", "n": "nн", "p": "pп",
    "r": "rр", "s": "szсзшщцч", "t": "tт", "v": "vв",
}  # fmt: skip
_SOUND = np.zeros(0x460, np.uint8)
for _class, _letters in _CLASSES.items():
    _SOUND[[*map(ord, _letters)]] = ord(_class)
_C, _D, _E, _F, _G, _H, _I, _J, _K, _P, _S, _T, _V, _W, _X, _Y, _Z = map(ord, "cdefghijkpstvwxyz")
_FEMININE, _VEES, _BEFORE_VEE = (tuple(map(ord, letters)) for letters in ("aа", "vв", "oeое"))
_DE, _ZHE, _TE = map(ord, "джт")


def sound_keys(tokenizer: Tokenizer, runs: Runs) -> np.ndarray:
    """Each name's key, or NO_SOUND where it has too few consonants to be told from others."""
    keys = np.empty(len(runs.first), np.uint64)
    _sound_keys(tokenizer.words.chars, tokenizer.words.offsets, runs, keys)
    return keys


@hot_kernel
def _sound_keys(chars: np.ndarray, offsets: np.ndarray, runs: Runs, keys: np.ndarray) -> None:
    for i in range(len(keys)):
        keys[i] = sound_key(chars, offsets, runs, i)


@inline
def sound_key(chars: np.ndarray, offsets: np.ndarray, runs: Runs, name: int) -> Hash:
    key, consonants = mix(SEED, _SALT), 0
    for token in range(runs.first[name], runs.stop[name]):
        if runs.flags[token] & LETTERS:
            first, stop, last = offsets[runs.word[token]], offsets[runs.word[token] + 1], 0
            before = 0
            for i in range(first, stop):
                letter = lower(plain(chars[i]))
                sound = _sound(before, letter, lower(plain(chars[i + 1])) if i + 1 < stop else 0)
                if letter == _X:
                    key = mix(key, _K)
                # V comes and goes (Уильям, Вильям), and doubled letters are one sound.
                if sound and sound != last and sound != _V:
                    key, consonants = mix(key, sound), consonants + 1
                before, last = letter, sound
            if _has_slavic_ending(chars, first, stop):
                key = mix(key, _V)
            key = mix(key, 1)
    return key if consonants >= MIN_CONSONANTS else NO_SOUND


@inline
def _has_slavic_ending(chars: np.ndarray, first: int, stop: int) -> bool:
    """Whether the word ends in -ov, -ev, -ova or -eva. That v stays, or Носов would sound like Hines."""
    at = stop - 1 - (lower(plain(chars[stop - 1])) in _FEMININE)
    return at > first and lower(chars[at]) in _VEES and lower(plain(chars[at - 1])) in _BEFORE_VEE


@inline
def _sound(before: int, letter: int, after: int) -> int:
    """The class of a letter between these two; 0 for a vowel or a silent one."""
    if letter == _C and (
        after in (_E, _I, _Y, _Z) or (after == _H and before != 0) or before == _S == letter
    ):
        return _S
    if letter == _P and after == _H:
        return _F
    if letter == _X:
        return _S
    if letter == _J or (letter == _Z and after == _H):
        return _G
    if (letter == _DE and after == _ZHE) or (letter == _D and after in (_G, _J)):
        return 0
    if letter == _T and after in (_S, _Z, _C):
        return 0
    if letter == _TE and after < len(_SOUND) and _SOUND[after] == _S:
        return 0
    return _SOUND[letter] if letter < len(_SOUND) else 0
