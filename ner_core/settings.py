"""Settings files: Spark properties, and defaults for each job's options. Checked on load."""

import difflib
import tomllib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ner_core.errors import UsageError

_PACKAGE = Path(__file__).parent
# A wheel carries conf/ inside the package; a clone keeps it beside it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
BASE = "local"
USUAL_PROPERTIES = (
    *(
        f"spark.{who}.{what}"
        for who in ("driver", "executor")
        for what in ("cores", "memory", "memoryOverhead", "extraJavaOptions")
    ),
    *(
        "spark.master",
        "spark.executor.instances",
        "spark.cores.max",
        "spark.ui.enabled",
        "spark.task.maxFailures",
    ),
    *("spark.sql.shuffle.partitions", "spark.sql.execution.arrow.maxBytesPerBatch"),
)


@dataclass(frozen=True)
class Settings:
    """`spark` yields to whatever spark-submit was given; `overrides` come from the job's own options."""

    spark: dict[str, str] = field(default_factory=dict)
    jobs: dict[str, dict[str, Any]] = field(default_factory=dict)
    overrides: dict[str, str] = field(default_factory=dict)


def load(
    names: Sequence[str] = (), jobs: Mapping[str, Callable[[], Collection[str]]] | None = None
) -> Settings:
    """Lay the named files over conf/local.toml. `jobs` gives the option names of each job."""
    settings, jobs = Settings(), jobs or {}
    for path in map(_locate, (BASE, *names)):
        for section, values in _parse(path).items():
            if not isinstance(values, dict):
                raise UsageError(f'{path}: "{section}" must stand under a heading, such as [tag_corpus].')
            require_known(section, ["spark", *jobs], f"{path}: unknown section")
            if section == "spark":
                settings.spark.update(_properties(values, path))
                continue
            options = {key.replace("-", "_"): value for key, value in values.items()}
            for key in options:
                require_known(key, jobs[section](), f"{path}: [{section}] has an unknown key")
            settings.jobs.setdefault(section, {}).update(options)
    return settings


def _locate(name: str) -> Path:
    if name.lower().endswith(".toml") or "/" in name:
        return Path(name)
    require_known(name, [path.stem for path in CONF.glob("*.toml")], "There are no settings named")
    return CONF / f"{name}.toml"


def _parse(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"The settings file {path} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None


def _properties(values: dict[str, Any], path: Path, prefix: str = "") -> dict[str, str]:
    """TOML reads an unquoted `spark.ui.enabled` as nested tables, so join them again."""
    properties = {}
    for key, value in values.items():
        name = prefix + key
        if isinstance(value, dict):
            properties.update(_properties(value, path, f"{name}."))
        elif not name.startswith("spark."):
            meant = name if name.lower().startswith("spark.") else f"spark.{name}"
            raise UsageError(f'{path}: "{name}" is not a Spark property. Did you mean "{meant.lower()}"?')
        elif isinstance(value, list):
            raise UsageError(f'{path}: "{name}" is a list. Spark wants one string, parted by commas.')
        elif near := _meant_property(name):
            raise UsageError(f'{path}: "{name}" is not a Spark property. Did you mean "{near}"?')
        else:
            properties[name] = str(value).lower() if isinstance(value, bool) else str(value)
    return properties


def _meant_property(name: str) -> str | None:
    """Spark takes any name in silence, so at least slips in the usual ones are caught."""
    near = difflib.get_close_matches(name, USUAL_PROPERTIES, n=1, cutoff=0.93)
    return near[0] if near and near[0] != name else None


def require_known(name: str, known: Collection[str], complaint: str) -> None:
    if name not in known:
        near = difflib.get_close_matches(name.lower(), list(known), n=1)
        fix = f'Did you mean "{near[0]}"?' if near else f"Known: {', '.join(sorted(known))}."
        raise UsageError(f'{complaint} "{name}". {fix}')
