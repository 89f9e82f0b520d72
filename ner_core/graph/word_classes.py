"""The classes of words that the candidate rules speak of, each as a mask over a passage's tokens."""

from typing import TYPE_CHECKING

from ner_core.graph import morphology
from ner_core.text import spelling
from ner_core.text.cutting import GLUED

if TYPE_CHECKING:
    from ner_core.graph.passage import Passage

CONNECTORS = """ибн бен бин бинт аль эль ат ас ан де ди да дю ла ле фон ван дер
    of the for and und de del della van von al el &"""
# Nouns that head the name of an institution, which may run on in lower case: Министерство финансов.
INSTITUTIONS = """комитет совет суд банк фонд союз университет институт театр музей завод комбинат центр
    партия дума собрание палата комиссия служба агентство управление прокуратура академия ассоциация
    организация федерация корпорация компания группа лига клуб школа церковь парламент конгресс армия флот
    фронт движение общество бюро биржа библиотека галерея газета министерство ведомство департамент
    администрация штаб альянс трибунал канал объединение лаборатория колледж коллегия инспекция гвардия
    сообщество содружество отдел ассамблея кабинет конфедерация отделение"""
REGIONS = """область край округ район республика губерния штат море океан залив остров полуостров пролив
    площадь улица проспект бульвар шоссе набережная переулок мост вокзал"""
# Nouns that say that a name is a place's, whether it runs on into them or follows them.
PLACES = """город село деревня поселок станица городок столица страна государство провинция графство регион
    территория автономия империя королевство эмират река озеро гора хребет долина мыс побережье берег
    пустыня лес парк аэропорт станция порт кладбище стадион дворец планета"""
# Abbreviations that say what kind of thing a name is, and are no name themselves.
LEGAL_FORMS = "оао зао ооо пао ао гуп фгуп муп гп ип ук гк нк акб афк фк хк иа риа сми"


class WordClasses:
    def __init__(self, passage: "Passage") -> None:
        pos, marks = passage.column("pos"), passage.column("marks")
        likeliest, inflections = passage.column("likeliest_marks"), passage.column("inflections")

        self.latin = passage.has(spelling.LATIN) & ~passage.has(spelling.CYRILLIC)
        prefixed = passage.matches(f"^({'|'.join(CONNECTORS.split())})-")
        self.capital = passage.has(spelling.CAPITALISED) | (self.latin | prefixed) & passage.has(
            spelling.HAS_UPPER
        )
        self.shouted = self.capital & ~passage.has(spelling.HAS_LOWER)
        self.initial = self.shouted & passage.has(spelling.DOTTED)
        self.acronym = self.shouted & ~self.initial & ~self.latin
        self.titled = self.capital & ~self.acronym & ~self.latin
        self.glued = passage.tokens.gap == GLUED
        self.quote = passage.has(spelling.QUOTE) | passage.is_one_of("<>")

        self.modifier = (pos == morphology.ADJ) | (pos == morphology.PARTICIPLE)
        self.adjectival = marks & morphology.ADJECTIVAL != 0
        self.noun = (pos == morphology.NOUN) | (pos == morphology.PROPN) | (pos == morphology.X)
        self.agrees = inflections & passage.before(inflections) != 0
        self.genitive = inflections & morphology.GENITIVE != 0
        self.dative = inflections & morphology.DATIVE != 0

        self.unknown = marks & morphology.UNKNOWN != 0
        self.proper = (pos == morphology.PROPN) & ~self.unknown
        self.ordinary = (marks & (morphology.PROPER | morphology.UNKNOWN) == 0) & ~self.shouted
        self.common = (pos == morphology.NOUN) & ~self.unknown & ~self.acronym
        self.role = self.common & self.ordinary & (marks & morphology.ANIMATE != 0)
        self.place = self.proper & (likeliest & morphology.PLACE != 0)
        self.surname = self.proper & (likeliest & morphology.SURNAME != 0) & (marks & morphology.NAME == 0)
        self.patronymic = likeliest & morphology.PATRONYMIC != 0
        self.given_name = self.titled & (marks & morphology.NAME != 0) & ~self.unknown
        self.personal = self.titled & (marks & (morphology.PERSONAL | morphology.UNKNOWN) != 0)

        self.connector = passage.is_one_of(CONNECTORS.split())
        self.institution = passage.is_one_of(INSTITUTIONS.split(), "lemma")
        self.region = passage.is_one_of(REGIONS.split(), "lemma")
        self.geographic = self.region | passage.is_one_of(PLACES.split(), "lemma")
        self.legal_form = self.acronym & passage.is_one_of(LEGAL_FORMS.split())
