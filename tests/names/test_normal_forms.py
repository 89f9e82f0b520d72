import pytest
from hypothesis import given
from hypothesis import strategies as st

ENGLISH = [
    ("[PER Ada\u00a0\n  By\u00adrne\u200b] left", "Ada Byrne"),
    ("[ORG AT&amp;T]", "AT&T"),
    ("[PER <b>Ada</b><b>Byrne]</b>", "Ada Byrne"),
    ("[PER J.K.Byrne]", "J.K. Byrne"),
    ("[PER Anne‑\nMarie O’Neil]", "Anne-Marie O'Neil"),
    ("[ORG Acme's]", "Acme's"),
    ("[LOC Оslо]", "Oslo"),
    ("[PER Jose\u0301 李𠮷]", "José 李𠮷"),
    ("[LOC Москве]", "Москве"),
]
RUSSIAN = [
    # People
    ("Письмо [PER Елене Орловой] дошло.", "Елена Орлова"),
    ("Доклад [PER Соколовой Марии Петровны] принят.", "Соколова Мария Петровна"),
    ("Стихи [PER Льва Толстого] и проза.", "Лев Толстой"),
    ("Беседа с [PER Павлом Стельмахом].", "Павел Стельмах"),
    ("Беседа с [PER Ириной Стельмах].", "Ирина Стельмах"),
    ("Книга [PER Олега Бондаренко].", "Олег Бондаренко"),
    ("Книга [PER А. С. Лебедева].", "А. С. Лебедев"),
    ("Сказки [PER Михаила Салтыкова-Щедрина].", "Михаил Салтыков-Щедрин"),
    ("Визит [PER Пан Ги Муна].", "Пан Ги Мун"),
    ("Музыка [PER Людвига ван Бетховена].", "Людвиг ван Бетховен"),
    ("Указ [PER Петра I].", "Петр I"),
    ("Слова [PER Фёдора Ковалёва].", "Фёдор Ковалёв"),
    ("по словам [PER ивана орлова], это так", "иван орлов"),
    # Context alone settles these.
    ("Об этом заявила [PER Евгения Зайцева].", "Евгения Зайцева"),
    ("Суд допросил свидетеля [PER Евгения Зайцева].", "Евгений Зайцев"),
    ("Мы позвонили министру [PER Валентину Лебедеву].", "Валентин Лебедев"),
    ("Мы поздравили актрису [PER Валентину Лебедеву].", "Валентина Лебедева"),
    # Words that no dictionary has
    ("Встреча с [PER Брандольфом Квистергардом].", "Брандольф Квистергард"),
    ("Письмо [PER Анне Шмырлинской].", "Анна Шмырлинская"),
    ("Он живёт в [LOC Верхнезыбинске].", "Верхнезыбинск"),
    ("Договор с [ORG Зыбпромбанком].", "Зыбпромбанк"),
    # Places
    ("Он жил в [LOC Набережных Челнах].", "Набережные Челны"),
    ("Рейс из [LOC Афин].", "Афины"),
    ("Он жил в [LOC Комсомольске-на-Амуре].", "Комсомольск-на-Амуре"),
    ("Он жил в [LOC Переславле-Залесском].", "Переславль-Залесский"),
    ("Он жил в [LOC Ханты-Мансийске].", "Ханты-Мансийск"),
    ("Он жил в [LOC Сочи].", "Сочи"),
    ("Мэр [LOC города Томска].", "город Томск"),
    ("Дом на [LOC улице Гагарина].", "улица Гагарина"),
    ("Власти [LOC Соединённых Штатов Америки].", "Соединённые Штаты Америки"),
    ("Жители Омской и [LOC Томской областей].", "Томская область"),
    ("СНЕГ В [LOC НИЖНЕМ ТАГИЛЕ]", "НИЖНИЙ ТАГИЛ"),
    # Organisations
    ("Учёные [ORG Российской академии наук].", "Российская академия наук"),
    (
        "Иск к [ORG Федеральной службе по надзору в сфере связи].",
        "Федеральная служба по надзору в сфере связи",
    ),
    ("Глава [ORG Торгово-промышленной палаты].", "Торгово-промышленная палата"),
    ("Об этом сообщили в [ORG японском МИДе].", "японский МИД"),
    ("Решение [ORG НАТО].", "НАТО"),
    ("Штаб [ORG 58-й армии].", "58-я армия"),
    ("Интервью «[ORG Ведомостям]».", "Ведомости"),
    ("Об этом пишет газета «[ORG Известия]».", "Известия"),
    ("Акции [ORG компании «Ромашка]» упали.", "компания «Ромашка»"),
    ("Акции [ORG британской Vodafone].", "британская Vodafone"),
    ("Съезд движения «[ORG За права человека]».", "За права человека"),
]


@pytest.mark.parametrize(("text", "normal"), ENGLISH)
def test_english_names_are_cleanly_spelt(names, text, normal):
    assert names.normals("en", text) == [normal]


@pytest.mark.parametrize(("text", "normal"), RUSSIAN, ids=range(len(RUSSIAN)))
def test_russian_names_go_to_the_nominative(names, text, normal):
    assert names.normals("ru", text) == [normal]


@pytest.mark.parametrize(
    ("name", "surname"), [("Иван Тропинин", "Тропинин"), ("Анна Тропинина", "Тропинина")]
)
def test_the_document_settles_what_the_sentence_leaves_open(names, name, surname):
    assert names.normals("ru", f"[PER {name}] в пути.\n\n[PER Тропинина]") == [name, surname]


WORDS = st.sampled_from(
    ["Орлова", "Орлову", "Ивана", "Анне", "Нижнем", "и", "«", "А.", "МИДе", "X", "городе", "1-й"]
)
NAMES = st.tuples(
    st.sampled_from(["PER", "ORG", "LOC"]), st.lists(WORDS, min_size=1, max_size=10).map(" ".join)
)


@given(st.lists(st.lists(NAMES, max_size=6), max_size=4))
def test_a_document_has_the_same_forms_in_any_batch_and_after_words_are_forgotten(names, documents):
    texts = [" и ".join(f"[{type} {name}]" for type, name in document) for document in documents]
    together, alone = names.normals("ru", *texts), []
    for text in texts:
        names.tokenizer.forget()
        alone += names.normals("ru", text)
    assert together == alone


def test_a_list_of_many_namesakes_is_handled(names):
    surnames = [f"Зы{a}{b}{c}ов" for a in "бвгдкл" for b in "аоуиыэ" for c in "мнпрст"] * 10
    text = ", ".join(f"[PER Иваном {surname}ым]" for surname in surnames)
    assert names.heads("ru", text) == [f"Иван {surname}" for surname in surnames]
