"""What a job shows: progress on a terminal, errors on stderr, and none of Spark's own log."""

import io
import logging
import sys
import warnings
from contextlib import suppress
from typing import Any

from py4j.protocol import Py4JError
from pyspark import SparkContext

# Without it, a job that waits for executors which will never come would hang in silence.
_SCHEDULER_LOG = "org.apache.spark.scheduler.TaskSchedulerImpl"
_JAVA_WITH_IS_TERMINAL = 22


def quieten() -> None:
    warnings.filterwarnings("ignore", category=FutureWarning, module="pyspark")
    for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger", "py4j", "py4j.clientserver"):
        logging.getLogger(name).disabled = True
    # Spark loads its default log settings on its first message, which would undo ours.
    _jvm().SparkConf(False).initializeLogIfNecessary(False, True)
    log4j = _jvm().org.apache.logging.log4j
    log4j.core.config.Configurator.setRootLevel(log4j.Level.OFF)
    log4j.core.config.Configurator.setLevel(_SCHEDULER_LOG, log4j.Level.WARN)


def is_terminal() -> bool:
    """Under spark-submit only the JVM can tell, since Python's streams are pipes to it."""
    if sys.stderr.isatty():
        return True
    lang = _jvm().java.lang
    console = lang.System.console()
    is_old = int(lang.System.getProperty("java.specification.version")) < _JAVA_WITH_IS_TERMINAL
    return console is not None and (is_old or console.isTerminal())


def restore_stderr() -> None:
    """spark-submit merges Python's stderr into its stdout; a scheduler looks for errors on stderr."""
    sys.stderr = io.TextIOWrapper(_JvmStderr(), "utf-8", "backslashreplace", write_through=True)


class _JvmStderr(io.RawIOBase):
    name = "<stderr>"

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        with suppress(Py4JError, OSError):  # the JVM has gone, and with it whoever would have read this
            _jvm().java.lang.System.err.write(bytes(data), 0, len(data))
        return len(data)


def _jvm() -> Any:
    SparkContext._ensure_initialized()
    return SparkContext._jvm
