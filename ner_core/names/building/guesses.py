"""What the last letters of an unknown word say of its form."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ner_core.names.building.dictionary import Form, Paradigm
from ner_core.names.morphology import GENERIC, MAX_SUFFIX

# A word's last letters, whether it is in a person's name, its form, and how much it counts.
Example = tuple[str, int, Form, float]
Shares = dict[Form, float]
Guesses = dict[tuple[str, int], Shares]

_FEWEST_STEMS = 12
# A proper name of the dictionary counts for about a fifth of an unknown word met in text.
_PER_WEIGHT = (1.0, 4.0)
_LEAST_WEIGHT, _TRADE_WEIGHT = 0.004, 0.05
_SMOOTHING, _DOUBT, _LEAST_EVIDENCE = 3.0, 0.1, 4.0
_AS_WRITTEN, _SELDOM_AS_WRITTEN = 0.08, ("ы", "у", "ю", "ии", "ой")
_MOST_GUESSES, _LEAST_SHARE = 9, 0.002


def dictionary_examples(paradigms: list[Paradigm]) -> list[Example]:
    counts: dict[tuple[str, int, Form], float] = defaultdict(float)
    for endings, stems in paradigms:
        tails = Counter(stem[-MAX_SUFFIX:] for stem in stems if len(stems) >= _FEWEST_STEMS)
        for ending, form, weights in endings:
            for is_person, weight in enumerate(weights):
                # Surnames decline as trades do, and the dictionary has few like Кравец, Кравца.
                weight = (
                    max(weight, _TRADE_WEIGHT) if is_person and weight and form.ending == "ец" else weight
                )
                if weight > _LEAST_WEIGHT and form.role != GENERIC:
                    weight *= _PER_WEIGHT[is_person] * (1.0 if is_person or weight > 0.1 else 0.2)
                    for tail, count in tails.items():
                        counts[(tail + ending)[-MAX_SUFFIX:], is_person, form] += weight * count
    return [(*key, count) for key, count in counts.items()]


def estimate_guesses(examples: Iterable[Example]) -> Guesses:
    """For each suffix with enough evidence, the likeliest forms, smoothed towards the next shorter one's."""
    counts: Guesses = defaultdict(lambda: defaultdict(float))
    for word, is_person, form, weight in examples:
        for length in range(max(form.cut, 1), min(MAX_SUFFIX, len(word)) + 1):
            counts[word[-length:], is_person][form] += weight
    guesses: Guesses = {}
    for suffix, is_person in sorted(counts, key=lambda key: (len(key[0]), key)):
        seen, shorter = counts[suffix, is_person], guesses.get((suffix[1:], is_person))
        if len(suffix) == 1 or (shorter and sum(seen.values()) >= _LEAST_EVIDENCE):
            guesses[suffix, is_person] = _smoothed(seen, shorter or {})
    return {
        key: _likeliest(key[0], run, _as_written(guesses[key[0][-1], key[1]])) for key, run in guesses.items()
    }


def _smoothed(seen: Shares, shorter: Shares) -> Shares:
    doubt = _SMOOTHING + _DOUBT * sum(seen.values())
    return _mixed((seen, sum(seen.values())), (shorter, doubt))


def _as_written(shares: Shares) -> Shares:
    """The forms that leave a word as it is. However many words agree, the next may be foreign and do so."""
    return {form: share**0.5 for form, share in shares.items() if not form.cut and not form.ending}


def _likeliest(suffix: str, shares: Shares, as_written: Shares) -> Shares:
    floor = _AS_WRITTEN * (0.15 if suffix.endswith(_SELDOM_AS_WRITTEN) else 1.0)
    mixed = _mixed((shares, 1 - floor), (as_written, floor))
    best = sorted(mixed.items(), key=lambda item: (-item[1], item[0]))[:_MOST_GUESSES]
    return {form: share for form, share in best if share >= _LEAST_SHARE}


def _mixed(*parts: tuple[Shares, float]) -> Shares:
    """The weighted mean of distributions, each given by numbers in proportion to it."""
    mixed: Shares = defaultdict(float)
    total = sum(weight for shares, weight in parts if shares)
    for shares, weight in parts:
        whole = sum(shares.values())
        for form, share in shares.items():
            mixed[form] += share / whole * weight / total
    return mixed
