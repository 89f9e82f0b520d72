"""The closed lists of words that cutting, sentence splitting and language detection rely on."""

import functools
from collections import defaultdict
from html.entities import name2codepoint

import numpy as np

from ner_core.compiled import inline
from ner_core.text.hashing import build_table, find, hash_run, hash_strings

ENGLISH_FUNCTION, RUSSIAN_FUNCTION, FOREIGN_FUNCTION = 1, 2, 4
ABBREVIATION, FINAL_ABBREVIATION, TITLE_ABBREVIATION = 8, 16, 32
CLITIC, DOMAIN, SCHEME, INLINE_TAG, BLOCK_TAG = 64, 128, 256, 512, 1024
WORD_DOMAIN, HIDDEN_TAG, LABELLED, COMPOUND_END = 2048, 4096, 8192, 16384
ANY_ABBREVIATION = ABBREVIATION | FINAL_ABBREVIATION | TITLE_ABBREVIATION
FUNCTION = ENGLISH_FUNCTION | RUSSIAN_FUNCTION
# Above the marks sits the code point that the word names as an HTML character reference.
REFERENCE_SHIFT = 16

_LISTS = {
    ENGLISH_FUNCTION: """the a an of to and in on at by for from with as is was are were be been has have had
        it its he she they we you i his her their our your my this that these those there but or not if when
        while which who what why how where after before however also would could should about into than then
        some many both such since although because during""",
    RUSSIAN_FUNCTION: """и в во не на с со по к у о об от до за из для при про без под над что как это этот
        эта эти этом этого он она оно они мы вы я его её ее их но а или если когда чтобы также однако после
        был была было были будет уже ещё еще только который которые которая так там где все всё бы же
        ранее""",
    FOREIGN_FUNCTION: """der die das und ist nicht ein eine einen einem mit von zu den dem auf für sich auch
        im wird wurde nach bei aus hat sind le la les des du et est une un dans pour que qui pas sur au aux
        ce il elle sont avec de el los las del y en por con una para es se su al como más di che della per
        sono gli nel è da em não uma os dos com ao foi het een van niet zijn voor met op dat och att är som
        på av til og ikke det er nie się jest na że w z od je ve bir bu için ile yang dan untuk dengan
        ini itu pada bahwa tidak akan dari ja ei oli az és hogy și în cu pe
        ya wa kwa ng ang sa mga
        що це та і й від як але був була було з із є який які ще вже що ў гэта што ад съм ще във със това
        няма които като са е се му го бе беше към този тази је су није који која од што бұл және
        мен үшін""",
    ABBREVIATION: """corp inc ltd co bros jr sr dept univ assn ave blvd rd jan feb apr aug sep sept oct nov
        dec calif fla conn colo ariz mich minn tenn okla wis nev approx vol fig ph.d ll.d ll.b ll.m b.sc m.sc
        млн млрд трлн тыс стр см обл корп кв англ греч""",
    FINAL_ABBREVIATION: "etc гг вв др пр руб коп долл т.д т.п н.э",
    TITLE_ABBREVIATION: """mr mrs ms dr prof st mt ft gen col lt sgt capt cmdr adm maj gov sen rep rev hon
        pres vs v cf e.g i.e ул пер просп пл наб им св проф акад доц тов ген пос дер оз ст дж вл ал""",
    CLITIC: "s ll re ve d m",
    DOMAIN: "com org net edu gov info biz io ai tv fm ru su ua by kz uk eu de fr cn ly ру рф",
    # These are domains in "amazon.de", and words after a missing space in "Paris.De Gaulle".
    WORD_DOMAIN: "gov info io ai tv fm su by uk eu de fr cn ly",
    # A letter after these is a label, as in "plan B.", and not an initial.
    LABELLED: """plan vitamin hepatitis group pool class type grade option exhibit appendix annex section
        series serie category figure table level model gate terminal block wing schedule phase part war
        витамин витамина витамином гепатит гепатита гепатитом""",
    COMPOUND_END: """based born led owned backed made bound style run controlled held listed registered area
        wide like era speaking funded sponsored brokered related linked built educated occupied""",
    HIDDEN_TAG: "script style",
    SCHEME: "http https ftp www",
    INLINE_TAG: """a abbr b big cite code del em font i img ins kbd mark nobr q s small span strike strong sub
        sup time tt u wbr""",
    BLOCK_TAG: """article aside blockquote body br button caption center dd div dl doctype dt figcaption
        figure footer form h1 h2 h3 h4 h5 h6 head header hr html iframe input label li link main meta nav ol
        option p pre ref script section style table tbody td tfoot th thead title tr ul""",
}
# With a capital these are names: Хо Ши Мин, Рис.
_LOWER_CASE_ABBREVIATIONS = "рис мин сек лат нем фр род ок"


@functools.cache
def listed_words() -> np.ndarray:
    """A table from the hash of a word's bytes, in lower case, capitalised or in capitals, to its marks."""
    marks: dict[str, int] = defaultdict(int)
    for mark, words in _LISTS.items():
        for word in words.split():
            for spelling in (word, word.title(), word.capitalize(), word.upper()):
                marks[spelling] |= mark
    for word in _LOWER_CASE_ABBREVIATIONS.split():
        marks[word] |= ABBREVIATION
    for name, code in {**name2codepoint, "apos": ord("'")}.items():
        marks[name] |= code << REFERENCE_SHIFT
    return build_table(hash_strings(list(marks)), np.array(list(marks.values())))


@inline
def marks_of(listed: np.ndarray, data: np.ndarray, start: int, stop: int) -> int:
    return max(find(listed, hash_run(data, start, stop)), 0)
