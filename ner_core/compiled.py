"""Decorators for numba kernels, and the disk cache that lets a machine compile each only once.

numba's own cache misses changes to a kernel's callees in other files, and starts afresh for every
folder that the package is unpacked into, as on a cluster. Ours is keyed on source text alone.
"""

import functools
import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from ner_core.errors import NerCoreError

F = TypeVar("F", bound=Callable[..., Any])

_njit: Any = functools.partial(cast(Any, numba.njit), no_cfunc_wrapper=True, error_model="numpy")
_IMPORT = re.compile(r"^from (ner_core[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: F) -> F:
    """Compile a function that Python calls, and keep the result on disk."""
    return _cached(function)


def hot_kernel(function: F) -> F:
    """Like `kernel`, for one that allocates nothing: without reference counts, tight loops run faster."""
    return _cached(function, _nrt=False)


def inline(function: F) -> F:
    """Compile a small step into the kernels that call it. It may not allocate or return an array."""
    return cast(F, _njit(_nrt=False, forceinline=True)(function))


def step(function: F) -> F:
    """Like `inline`, for a step that only kernels call. It compiles faster, and may take or return lanes."""
    return cast(F, _njit(_nrt=False, forceinline=True, no_cpython_wrapper=True)(function))


@functools.cache
def cache_folder() -> Path:
    """NUMBA_CACHE_DIR or the user's cache folder; a private temporary one where that is not writable."""
    preferred = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("ner-core"))
    try:
        preferred.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=preferred).close()
    except OSError:
        return _private_temporary_folder()
    return preferred


def _private_temporary_folder() -> Path:
    folder = Path(tempfile.gettempdir(), f"ner-core-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise NerCoreError(f"{folder} belongs to another user. Set NUMBA_CACHE_DIR to a folder of your own.")
    return folder


class ContentLocator:
    """Tells numba where a kernel is cached. The interface is numba's `_CacheLocator`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._stamp = _stamp(function.__module__)

    @classmethod
    def from_function(cls, function: Callable[..., Any], _file: str) -> "ContentLocator":
        return cls(function)

    def get_cache_path(self) -> str:
        return str(cache_folder() / f"{self._function.__module__}-{self._stamp}")

    def ensure_cache_path(self) -> None:
        os.makedirs(self.get_cache_path(), exist_ok=True)

    def get_source_stamp(self) -> str:
        return self._stamp

    def get_disambiguator(self) -> str:
        return str(self._function.__code__.co_firstlineno)


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it needs to compile, which takes a second in every process.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            if loaded := self._load_overload(sig, target_context):
                return loaded
        _announce_compiling()
        return None


@functools.cache
def _announce_compiling() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("Compiling for this machine. It takes a minute or so, and only once.", file=sys.stderr)


def _cached(function: F, **options: Any) -> F:
    # The setting is global, and the host program's own kernels must keep their usual cache.
    config: Any = numba.config
    usual, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, f"{__name__}.ContentLocator"
    try:
        dispatcher = _njit(nogil=True, **options)(function)
        dispatcher._cache = _Cache(function)
        return cast(F, dispatcher)
    finally:
        config.CACHE_LOCATOR_CLASSES = usual


@functools.cache
def _stamp(module: str) -> str:
    """A hash of the module's source and of every module of ours that it imports, however indirectly."""
    reached, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name not in reached:
            reached.add(name)
            waiting += _imports(name)
    setting = f"{numba.__version__} {os.environ.get('NUMBA_BOUNDSCHECK')}"
    return hashlib.sha256("".join([setting, *map(_source, sorted(reached))]).encode()).hexdigest()[:16]


@functools.cache
def _imports(module: str) -> list[str]:
    found = []
    for parent, names in _IMPORT.findall(_source(module)):
        found += [parent, *(f"{parent}.{name}" for name in re.findall(r"\b[a-z_]+\b", names))]
    return [name for name in found if name != "ner_core" and _source(name)]


@functools.cache
def _source(module: str) -> str:
    path = "/".join(module.split(".")[1:])
    files = (resources.files("ner_core").joinpath(name) for name in (f"{path}.py", f"./{path}/__init__.py"))
    return next((file.read_text(encoding="utf-8") for file in files if file.is_file()), "")
