import click
import pytest
from click.testing import CliRunner

from ner_core.commands._options import load_settings, spark_options
from ner_core.errors import UsageError
from ner_core.nights import plan_nights
from ner_core.settings import CONF
from ner_core.source import Source


@pytest.mark.parametrize("name", [path.stem for path in CONF.glob("*.toml")])
def test_every_shipped_file_loads_over_the_local_one(name):
    assert load_settings([name]).spark.keys() >= load_settings([]).spark.keys()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[tag_corpus]\nmax_bad_shares = 0.1", 'Did you mean "max_bad_share"'),
        ("[tag_corpos]\nforce = true", 'Did you mean "tag_corpus"'),
        ('[spark]\n"driver.memory" = "1g"', 'Did you mean "spark.driver.memory"'),
        ('[spark]\n"spark.driver.memroy" = "1g"', 'Did you mean "spark.driver.memory"'),
        ("force = true", "must stand under a heading"),
        ("[spark", "not valid TOML"),
    ],
)
def test_a_slip_is_refused_with_the_fix(tmp_path, content, message):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(UsageError, match=message):
        load_settings([str(tmp_path / "mine.toml")])


def test_the_command_line_beats_a_file_which_beats_the_default(tmp_path):
    @click.command("tag_corpus")
    @click.option("--lang", default="auto")
    @click.option("--max-bad-share", default=0.05)
    @spark_options
    def command(settings, lang, max_bad_share):
        print(lang, max_bad_share, settings.spark["spark.driver.memory"], settings.overrides)

    path = tmp_path / "mine.toml"
    path.write_text(
        '\ufeff[spark]\nspark.driver.memory = "9g"\n[tag_corpus]\nlang = "ru"\nmax-bad-share = 0.5'
    )
    result = CliRunner().invoke(command, ["--settings", str(path), "--lang", "en", "--conf", "spark.a=b=c"])
    assert result.output == "en 0.5 9g {'spark.a': 'b=c'}\n"


def test_a_range_fills_the_date_of_each_night():
    nights = plan_nights(Source("in/{date:%Y/%m}/{date}.{csv,tsv}"), "2024-02-28..2024-03-01")
    assert {date: source.path for date, source in nights.items()} == {
        "2024-02-28": "in/2024/02/2024-02-28.{csv,tsv}",
        "2024-02-29": "in/2024/02/2024-02-29.{csv,tsv}",
        "2024-03-01": "in/2024/03/2024-03-01.{csv,tsv}",
    }


@pytest.mark.parametrize(
    ("path", "dates", "message"),
    [
        ("in/{date}", None, "give --date"),
        ("in", "01/02/2026", "not a date"),
        ("in", "", "not a date"),
        ("in/{date}", "2026-03-02..2026-03-01", "forwards"),
        ("in", "2026-03-01..2026-03-02", "same documents"),
    ],
)
def test_bad_dates(path, dates, message):
    with pytest.raises(UsageError, match=message):
        plan_nights(Source(path), dates)


@pytest.mark.parametrize("column", ["date", "Lang", "doc_id", "entities"])
def test_a_kept_column_that_clashes_is_told_how_to_be_renamed(column):
    with pytest.raises(UsageError, match=f"--keep {column}:source_{column}"):
        Source("in", keep=(column,))
