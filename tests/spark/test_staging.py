"""The swap, with real processes that die before each step of it."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest

from ner_core.errors import NerCoreError
from ner_core.spark import staging
from ner_core.spark.places import LocalPlace

NIGHT = "date=2026-03-01"
# Forks once for each step, so that Python starts only once. Prints whether the run lived to its end.
DYING_RUNS = """
import itertools, os, sys
from test_staging import NIGHT, write

STEPS = ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "open")
for line in sys.stdin:
    if not os.fork():
        steps = itertools.count(1)
        def die(event, _):
            if event in STEPS and next(steps) == int(line):
                os._exit(1)
        sys.addaudithook(die)
        write(sys.argv[1], sys.argv[2] or None, "new")
        os._exit(0)
    print(os.wait()[1] == 0, flush=True)
"""


def write(output, night, content):
    with staging.stage(LocalPlace(str(output)), night) as stage:
        for name in "ab":
            (stage.new / name).write_bytes(content.encode())
        stage.swap()


def read(folder):
    return "".join(path.read_text() for path in sorted(folder.iterdir()))


@pytest.mark.parametrize(("night", "next_night"), [(None, None), (NIGHT, NIGHT), (NIGHT, "date=2026-03-02")])
def test_a_run_killed_at_any_step_loses_nothing_and_the_next_clears_up(tmp_path, night, next_night):
    output = tmp_path / "out"
    target, seen = output / (night or ""), set()
    command = [sys.executable, "-c", DYING_RUNS, str(output), night or ""]
    with subprocess.Popen(command, cwd=Path(__file__).parent, stdin=-1, stdout=-1, text=True) as runs:
        for step in range(1, 200):
            write(output, night, "old")
            print(step, file=runs.stdin, flush=True)
            if runs.stdout.readline() == "True\n":
                break
            seen.add(read(target) if target.exists() else "absent")
            with staging.stage(LocalPlace(str(output)), next_night):
                pass
            assert read(target) in ("oldold", "newnew")
            assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert seen == {"oldold", "absent", "newnew"}


def leave_half_swapped(output, night):
    """What a kill between the two renames leaves, once a wrapper has made the target again."""
    run = output.with_name(f".{output.name}.work") / (night or staging.UNDATED) / "dead"
    for name in ("old", "new"):
        (run / name).mkdir(parents=True)
        (run / name / "a").write_text(name)
    target = output / (night or "")
    target.mkdir(parents=True)
    return target


def test_an_empty_folder_made_after_a_kill_gives_way_to_the_last_good_output(tmp_path):
    target = leave_half_swapped(tmp_path / "out", None)
    with staging.stage(LocalPlace(str(target)), None):
        pass
    assert read(target) == "old"
    assert list(tmp_path.iterdir()) == [target]


def test_files_in_the_way_of_the_last_good_output_stop_that_night_alone(tmp_path):
    output = tmp_path / "out"
    target = leave_half_swapped(output, NIGHT)
    (target / "b").write_text("part")
    write(output, "date=2026-03-02", "next")
    with pytest.raises(NerCoreError, match="nothing was deleted") as caught:
        write(output, NIGHT, "again")
    (old,) = tmp_path.rglob("old")
    assert str(old) in str(caught.value)
    assert (read(old), read(old.with_name("new")), read(target)) == ("old", "new", "part")


def test_a_second_run_of_a_night_waits_for_the_first(tmp_path):
    second = threading.Thread(target=write, args=(tmp_path / "out", NIGHT, "second"))
    with staging.stage(LocalPlace(str(tmp_path / "out")), NIGHT) as stage:
        second.start()
        second.join(0.3)
        assert second.is_alive()
        write(tmp_path / "out", "date=2026-03-02", "another night does not wait")
        (stage.new / "c").write_bytes(b"first")
        stage.swap()
    second.join()
    assert read(tmp_path / "out" / NIGHT) == "secondsecond"


def test_without_locks_the_later_run_takes_over(tmp_path, monkeypatch):
    monkeypatch.delattr(LocalPlace, "lock")
    with (
        pytest.raises(NerCoreError, match="A later run took over"),
        staging.stage(LocalPlace(str(tmp_path / "out")), NIGHT) as stage,
    ):
        (stage.new / "c").write_bytes(b"first")
        write(tmp_path / "out", NIGHT, "second")
        stage.swap()
    assert read(tmp_path / "out" / NIGHT) == "secondsecond"
