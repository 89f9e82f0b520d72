import json

import pytest
from click.testing import CliRunner

from ner_core import Tagger
from ner_core.commands.build_morphology import command
from ner_core.corpora import read_labelled
from ner_core.corpora.scoring import score
from ner_core.errors import DataError
from ner_core.names import Normalizer
from ner_core.names.morphology import BUNDLED_MORPHOLOGY, read_morphology


def build(tmp_path, sentences):
    """Run the command on (text before, name, type) triples."""
    rows = [
        {
            "id": str(i),
            "text": before + name,
            "entities": [{"start": len(before), "end": len(before + name), "type": type}],
        }
        for i, (before, name, type) in enumerate(sentences)
    ]
    (tmp_path / "names.jsonl").write_text("\n".join(map(json.dumps, rows)))
    arguments = ["--names", str(tmp_path / "names.jsonl"), "--output", str(tmp_path / "ru.morph")]
    return CliRunner().invoke(command, arguments)


def test_text_without_russian_names_is_refused(tmp_path):
    result = build(tmp_path, [("to ", "Oslo", "LOC")] * 20)
    assert isinstance(result.exception, DataError)
    assert "0 Russian names" in str(result.exception)


def test_the_bundled_tables_are_small():
    assert BUNDLED_MORPHOLOGY.stat().st_size < 10e6


@pytest.mark.slow
def test_a_build_learns_which_case_a_made_up_word_governs(tmp_path, names):
    dative = [("глокать ", name, "PER") for name in ("Анне Орловой", "Олегу Зайцеву", "Ивану Орлову")]
    accusative = [("будлать ", name, "PER") for name in ("Анну Орлову", "Олега Зайцева", "Ивана Орлова")]
    assert build(tmp_path, (dative + accusative) * 30).exit_code == 0
    names.normalizer = Normalizer(names.tokenizer, read_morphology(tmp_path / "ru.morph"))
    assert names.normals("ru", "глокать [PER Лебедеву]", "будлать [PER Лебедеву]") == ["Лебедев", "Лебедева"]


def test_normal_forms_of_held_out_news(data_dir):
    documents = list(read_labelled(data_dir / "ru" / "factrueval.dev.jsonl.gz"))
    assert score(documents, Tagger(kb="none").link_labelled(documents)).normal.recall > 0.98
