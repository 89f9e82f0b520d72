"""Write a folder aside and swap it in, so that being killed at any moment loses nothing.

    .OUTPUT.work/NIGHT/RUN/claim   exists while the run may publish
                          /new     the folder being written
                          /old     the folder being replaced, between the swap's two renames

A run first takes over every other run of its night, by renaming that run's folder. The other can
then rename nothing, so two runs never mix, even on a file system without locks. Where there are
locks the later run waits instead, and finds only the leftovers of dead runs.
"""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import click

from ner_core.errors import NerCoreError, UsageError
from ner_core.spark.places import LocalPlace, Place

UNDATED = "all"
INNER_WORK = "_work"
# Without locks, another night's run is taken for dead only after this long.
ABANDONED_AFTER_NS = 2 * 24 * 3600 * 10**9


class _SwapConflictError(NerCoreError):
    """A swap stopped half-way, and there are files where the earlier output should go back."""


class Stage:
    """One run's private folder."""

    def __init__(self, folder: Place, target: Place) -> None:
        self.folder, self.target = folder, target
        self.new, self._old, self._claim = folder / "new", folder / "old", folder / "claim"

    def open(self) -> None:
        self.new.make_folder()
        self._claim.write_bytes(b"")

    def require_claim(self) -> None:
        if not self._claim.exists():
            raise NerCoreError(f"A later run took over {self.target}, so this one published nothing.")

    def swap(self) -> None:
        self.require_claim()
        self.target.parent.make_folder()
        if self.target.exists():
            self.target.rename(self._old)
        self.new.rename(self.target)

    def clear(self) -> None:
        """Undo a swap that stopped half-way, then delete what is left."""
        # `new` goes only by being published or after `old`, so with both here `old` is whole.
        if self._old.exists() and self.new.exists():
            self._restore()
        if self._old.exists():
            self._old.rename(self.folder / "trash")
        self.folder.delete()

    def _restore(self) -> None:
        if (entry := self.target.entry()) and entry.is_folder and not self.target.children():
            self.target.delete_if_empty()  # such as a wrapper's `mkdir -p` makes
        if self.target.exists():
            raise _SwapConflictError(
                f"A run stopped while replacing {self.target}, which is not empty. The earlier output is "
                f"in {self._old}, and nothing was deleted. Move {self.target} away to have it put back, "
                f"or delete {self._old} to give it up."
            )
        self._old.rename(self.target)


@contextmanager
def stage(output: Place, night: str | None) -> Iterator[Stage]:
    """Claim `output`, or its subfolder `night`. Nothing is published unless `swap` is called."""
    work = work_folder(output, dated=night is not None)
    runs = work / (night or UNDATED)
    mine = Stage(runs / uuid.uuid4().hex, output / (night or ""))
    try:
        with _turn(runs, mine.target):
            try:
                mine.open()
                _take_over(runs, mine.target, sparing=mine.folder.name)
                _clear_other_nights(work, output, sparing=runs.name)
                yield mine
            except Exception:
                mine.require_claim()  # if taken over, that is the cause of whatever went wrong
                raise
            finally:
                mine.clear()
                runs.delete_if_empty()
    finally:
        work.delete_if_empty()


def work_folder(output: Place, *, dated: bool) -> Place:
    """Beside the output, where no reader's glob looks; inside it only if nothing can be moved from there."""
    movable = output.path != "/"
    if isinstance(output, LocalPlace):
        output.parent.make_folder()
        movable = not os.path.ismount(output.path) and os.access(output.parent.path, os.W_OK)
    if movable:
        return output.parent / f".{output.name}.work"
    if not dated:
        raise UsageError(
            f"{output} cannot be replaced whole: it is a mount point, or its parent is read-only. "
            f"Name a folder inside it, such as {output / 'names'}."
        )
    return output / INNER_WORK


@contextmanager
def _turn(runs: Place, target: Place) -> Iterator[None]:
    with ExitStack() as locks:
        if locks.enter_context(runs.lock(wait=False)) is False:
            click.echo(f"Waiting for another run that is writing {target}", err=True)
            locks.enter_context(runs.lock(wait=True))
        yield


def _take_over(runs: Place, target: Place, sparing: str = "") -> None:
    for run in runs.children():
        if run.place.name != sparing:
            taken = runs / uuid.uuid4().hex
            with suppress(FileNotFoundError):  # it has just ended
                run.place.rename(taken)
                Stage(taken, target).clear()


def _clear_other_nights(work: Place, output: Place, sparing: str) -> None:
    for runs, _, _, changed_ns in work.children():
        if runs.name != sparing:
            with runs.lock(wait=False) as held:
                abandoned = 0 < changed_ns < time.time_ns() - ABANDONED_AFTER_NS
                if held or (held is None and abandoned):
                    try:
                        _take_over(runs, output if runs.name == UNDATED else output / runs.name)
                    except _SwapConflictError as error:  # it stops that night, not this one
                        click.echo(f"Warning: {error}", err=True)
                    runs.delete_if_empty()
