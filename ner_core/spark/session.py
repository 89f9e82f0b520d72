"""Start Spark with our settings, and turn its failures into errors that users can read."""

import os
import re
import sys
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from urllib.parse import unquote

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from ner_core.errors import DataError, NerCoreError, UsageError
from ner_core.settings import Settings, load
from ner_core.spark import console, java, noise, startup
from ner_core.spark.shipping import ship_package

_OUR_ERRORS = {error.__name__: error for error in (DataError, UsageError, NerCoreError)}
_LONGEST_CAUSE = 400


@contextmanager
def start(job: str, settings: Settings | None = None) -> Iterator[SparkSession]:
    """A session for one job. One that is already running is used as it is, and left running."""
    settings = settings or load()
    running = SparkSession.getActiveSession()
    spark = None
    try:
        with explained(settings):
            spark = running or _launch(job, settings)
            ship_package(spark)
            yield spark
    finally:
        if spark and not running:
            with suppress(Py4JError, OSError):  # the JVM may be what failed
                spark.stop()


@contextmanager
def explained(settings: Settings) -> Iterator[None]:
    """Turn a failure of Spark's into one of our errors. Those who asked for Spark's log see it whole."""
    try:
        yield
    except (PySparkException, Py4JError) as error:
        if "spark.log.level" in settings.spark | settings.overrides:
            traceback.print_exc()
        raise explain(error) from error


def _launch(job: str, settings: Settings) -> SparkSession:
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if "PYSPARK_GATEWAY_PORT" not in os.environ and not SparkContext._gateway:
        _start_jvm(settings.spark | settings.overrides)
    SparkContext._ensure_initialized()
    conf = SparkConf()
    for key, value in settings.spark.items():
        conf.setIfMissing(key, value)
    if conf.get("spark.app.name", "pyspark-shell") in ("pyspark-shell", f"{job}.py"):
        conf.setAppName(f"ner-core {job}")
    conf.set("spark.ui.showConsoleProgress", str(console.is_terminal()).lower())
    conf.setAll(list(settings.overrides.items()))
    if conf.get("spark.master", "local").partition("[")[0] == "local":
        # Nothing outside this machine needs the driver's ports, and its host name may not resolve.
        conf.setIfMissing("spark.driver.host", "127.0.0.1")
        conf.setIfMissing("spark.python.daemon.module", startup.__name__)
    if not conf.contains("spark.log.level"):
        console.quieten()
    with ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(import_module, "pandas")  # mapInArrow will, and Python only waits here
        return SparkSession.builder.config(conf=conf).getOrCreate()


def _start_jvm(properties: dict[str, str]) -> None:
    java.require()
    os.environ["SPARK_SUBMIT_OPTS"] = java.driver_options()
    conf = SparkConf(loadDefaults=False).setAll(list(properties.items()))
    with noise.filtered_stderr() as stderr:
        SparkContext._ensure_initialized(gateway=launch_gateway(conf, {"stderr": stderr}))


def explain(error: Exception) -> NerCoreError:
    """The one line that matters in a failure of Spark's, which may wrap an error of ours."""
    try:
        text = str(error)
    except (Py4JError, OSError):
        text = "the JVM has gone"
    if ours := re.search(rf"^ner_core\.errors\.({'|'.join(_OUR_ERRORS)}): (.*)", text, re.MULTILINE):
        return _OUR_ERRORS[ours[1]](ours[2])
    causes = re.findall(r"^(?:Caused by|): (.*)|^(\w+(?:Error|Exception): .*)", text, re.MULTILINE)
    cause = ("".join(causes[-1]) if causes else text.strip().partition("\n")[0])[:_LONGEST_CAUSE]
    if file := re.search(r"FAILED_READ_FILE\S* Encountered error while reading file (\S+?)\.\s", text):
        return DataError(f"{unquote(file[1]).removeprefix('file://')} cannot be read: {cause}")
    return NerCoreError(f"Spark failed: {cause} (add --conf spark.log.level=WARN for its log)")
