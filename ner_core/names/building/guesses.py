"""What the last letters of an unknown word say of its form."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ner_core.names.building.dictionary import Form, Paradigm
from ner_core.names.morphology import GENERIC, MAX_SUFFIX

# A word's last letters, whether it is in a person's name, its form, and how much it counts.
Example = tuple[str, int, Form, float]
Guesses = dict[tuple[str, int], list[tuple[Form, float]]]

_FEWEST_STEMS = 12
# A proper name of the dictionary counts for about a fifth of an unknown word met in text.
_PER_WEIGHT = (1.0, 4.0)
_SMOOTHING, _LEAST_EVIDENCE = 3.0, 4.0
_MOST_GUESSES, _LEAST_SHARE = 12, 0.002


def dictionary_examples(paradigms: list[Paradigm]) -> list[Example]:
    counts: dict[tuple[str, int, Form], float] = defaultdict(float)
    for endings, stems in paradigms:
        tails = Counter(stem[-MAX_SUFFIX:] for stem in stems if len(stems) >= _FEWEST_STEMS)
        for ending, form, weights in endings:
            for is_person, weight in enumerate(weights):
                if weight > 0.004 and form.role != GENERIC:
                    weight *= _PER_WEIGHT[is_person] * (1.0 if is_person or weight > 0.1 else 0.2)
                    for tail, count in tails.items():
                        counts[(tail + ending)[-MAX_SUFFIX:], is_person, form] += weight * count
    return [(*key, count) for key, count in counts.items()]


def estimate_guesses(examples: Iterable[Example]) -> Guesses:
    """For each suffix with enough evidence, the likeliest forms, smoothed towards the next shorter one's."""
    counts: dict[tuple[str, int], dict[Form, float]] = defaultdict(lambda: defaultdict(float))
    for word, is_person, form, weight in examples:
        for length in range(max(form.cut, 1), min(MAX_SUFFIX, len(word)) + 1):
            counts[word[-length:], is_person][form] += weight
    guesses: Guesses = {}
    for suffix, is_person in sorted(counts, key=lambda key: (len(key[0]), key)):
        seen, shorter = counts[suffix, is_person], guesses.get((suffix[1:], is_person))
        if len(suffix) == 1 or (shorter and sum(seen.values()) >= _LEAST_EVIDENCE):
            guesses[suffix, is_person] = list(_smoothed(seen, shorter or []))
    return guesses


def _smoothed(seen: dict[Form, float], shorter: list[tuple[Form, float]]) -> Iterator[tuple[Form, float]]:
    for form, share in shorter:
        seen[form] += _SMOOTHING * share
    total = sum(seen.values())
    for form, count in sorted(seen.items(), key=lambda item: (-item[1], item[0]))[:_MOST_GUESSES]:
        if count >= total * _LEAST_SHARE:
            yield form, count / total
