import pyarrow as pa
import pytest

from ner_core.text import Tokenizer
from ner_core.text.language import ENGLISH, OTHER, RUSSIAN, UNDECIDED, detect_languages

TEXTS = {
    ENGLISH: [
        "Oslo",
        "Guten Morgen",
        "The bank said on Friday that Москва was the only word it knew.",
        "Charles de Gaulle, Vincent van Gogh, Leonardo da Vinci and Rio de Janeiro are in the quiz.",
        "Lyon 2 Metz 0\nReal Madrid 1 La Coruna 1\nLas Palmas 3 Le Havre 2\nAl Ahly 0 Den Haag 0",
        "SHARES FALL AS BANKS CUT JOBS ACROSS EUROPE AND ASIA",
        "Beijing (北京) and Athens (Αθήνα) hosted the games in turn.",
        "great food nice staff good prices highly recommend",
    ],
    RUSSIAN: [
        "Томск",
        "Apple, Google, Microsoft и Samsung показали новые телефоны",
        "Подробнее: https://example.org/a/very/long/path/in/english/words",
        "ЦЕНЫ НА БЕНЗИН СНОВА ВЫРОСЛИ В ТОМСКЕ И ОМСКЕ",
        "Об этом пишет «Українська правда» со ссылкой на источник в правительстве страны.",
        "Альбом The Dark Side of the Moon вышел в марте и стал самым известным у группы.",
    ],
    OTHER: [
        "Die Regierung hat am Freitag beschlossen, dass die Steuern im nächsten Jahr nicht steigen werden.",
        "Le gouvernement a annoncé vendredi que les impôts ne vont pas augmenter dans les prochains mois.",
        "El gobierno anunció el viernes que los impuestos no van a subir en los próximos meses.",
        "Il governo ha annunciato venerdì che le tasse non aumenteranno nei prossimi mesi per le famiglie.",
        "O governo anunciou na sexta-feira que os impostos não vão subir nos próximos meses.",
        "De regering heeft vrijdag besloten dat de belastingen volgend jaar niet zullen stijgen.",
        "Rząd ogłosił w piątek, że podatki nie wzrosną w przyszłym roku i zostaną na tym samym poziomie.",
        "Hükümet cuma günü yaptığı açıklamada vergilerin gelecek yıl artmayacağını söyledi.",
        "Hallitus ilmoitti perjantaina, että verot eivät nouse ensi vuonna ja että säästöjä jatketaan.",
        "Pemerintah mengumumkan pada hari Jumat bahwa pajak tidak akan naik tahun depan.",
        "Уряд у п'ятницю оголосив, що податки наступного року не зростатимуть і залишаться на тому ж рівні.",
        "Урад у пятніцу абвясціў, што падаткі ў наступным годзе не вырастуць і застануцца ранейшымі.",
        "Правителството обяви в петък, че данъците няма да се повишават и ще останат на същото ниво.",
        "Влада је у петак саопштила да порези неће расти следеће године и да ће остати исти.",
        "Үкімет жұма күні келесі жылы салықтар өспейтінін және бұрынғы деңгейде қалатынын мәлімдеді.",
        "政府周五宣布，明年的税收不会增加，并将保持在目前的水平。",
        "Η κυβέρνηση ανακοίνωσε την Παρασκευή ότι οι φόροι δεν θα αυξηθούν.",
        "أعلنت الحكومة يوم الجمعة أن الضرائب لن ترتفع في العام المقبل",
    ],
    UNDECIDED: ["", "12:30 — 45%", "🎉", "北京"],
}


@pytest.mark.parametrize(("text", "language"), [(t, language) for language in TEXTS for t in TEXTS[language]])
def test_language(text, language):
    assert detect_languages(Tokenizer().tokenize(pa.array([text]))).tolist() == [language]


def test_a_long_document_is_read_throughout():
    text = "An English preface stands at the start. " * 100 + "А дальше идёт русский текст. " * 2000
    assert detect_languages(Tokenizer().tokenize(pa.array([text]))).tolist() == [RUSSIAN]
