"""A standalone cluster, killed executors and drivers, Spark Connect and the oldest PySpark."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
from job_runs import DOCUMENTS, NEWS, ROOT, SUBMIT_ENVIRONMENT, files_in, read, record, tag, write_lines

from ner_core.compiled import cache_folder
from ner_core.errors import DataError
from ner_core.store import BUNDLED

pytestmark = pytest.mark.slow
SPARK_HOME = Path(pyspark.__file__).parent
LOOPBACK = "127.0.0.1"
NIGHT, OTHER_NIGHT = "2026-03-02", "2026-03-01"

# Kills its whole process group, the JVM too, just before the `count`th file operation that matches.
DYING_DRIVER = """
import glob, os, re, signal, sys, threading, time
from ner_core.cli import run_job

pattern, count, work = sys.argv.pop(1), int(sys.argv.pop(1)), sys.argv.pop(1)

def watch(event, arguments):
    global count
    if event in ("open", "os.rename", "os.remove") and re.search(pattern, f"{event} {arguments[:2]}"):
        if not (count := count - 1):
            os.killpg(0, signal.SIGKILL)

def watch_tasks():
    while not glob.glob(f"{work}/**/{pattern}", recursive=True):
        time.sleep(0.002)
    os.killpg(0, signal.SIGKILL)

sys.addaudithook(watch) if count else threading.Thread(target=watch_tasks, daemon=True).start()
run_job("tag_corpus")
"""
KILLS = {
    "claiming the night": ("open.*/claim'", 1),
    "setting up the write": ("_temporary", 0),
    "a task is writing": ("attempt_*/part-*", 0),
    "naming the files": (r"rename.*\.txt'", 2),
    "writing the report": (r"open.*/new/_report\.html", 1),
    "writing the record": (r"open.*/new/_run\.json", 1),
    "before the swap": ("rename.*/old'", 1),
    "in the middle of the swap": ("rename.*/new', ", 1),
    "after the swap": ("rename.*/trash'", 1),
    "deleting the old night": (r"remove.*\.parquet", 1),
}
CONNECT_CLIENT = """
import sys
import pyarrow.parquet as pq
from pyspark.sql import SparkSession
from ner_core.spark import annotate

url, news, model, output = sys.argv[1:]
spark = SparkSession.builder.remote(url).getOrCreate()
documents = spark.read.json(news).withColumnRenamed("id", "doc_id")
pq.write_table(annotate(documents, models=[model], tokens=True).drop("text").toArrow(), output)
"""


@contextmanager
def running(command, **options):
    with subprocess.Popen(list(map(str, command)), start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(condition, process, seconds=900):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)
    return found


@contextmanager
def spark_daemon(folder, arguments, ready, **variables):
    """A Spark process that knows neither the checkout nor this environment. Yields the match in its log."""
    folder.mkdir()
    environment = {name: os.environ[name] for name in ("JAVA_HOME",) if name in os.environ} | {
        "PATH": f"{os.defpath}:{Path(shutil.which('java')).parent}",
        "HOME": str(folder),
        "SPARK_HOME": str(SPARK_HOME),
        "SPARK_LOCAL_IP": LOOPBACK,
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",  # halves the start-up
        "SPARK_LOCAL_DIRS": str(folder),
        "NUMBA_CACHE_DIR": str(cache_folder()),  # only to save the time of compiling
    }
    log = folder / "log"
    command = [SPARK_HOME / "bin" / "spark-class", *arguments]
    with (
        log.open("w") as file,
        running(command, cwd=folder, env=environment | variables, stdout=file, stderr=file) as process,
    ):
        yield wait_for(lambda: re.search(ready, log.read_text()), process)


def executors_in(folder):
    """The JVMs that work in the folder of a worker that this test started."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_ours = folder in (process / "cwd").readlink().parents
            if is_ours and b"CoarseGrainedExecutorBackend" in (process / "cmdline").read_bytes():
                found.append(int(process.name))
    return found


@pytest.fixture(scope="module")
def own_files(tmp_path_factory):
    """Copies, so that they travel as a user's own files do and not with the package."""
    folder = tmp_path_factory.mktemp("files")
    return [shutil.copy(BUNDLED / name, folder) for name in ("en.model", "ru.model", "starter.kb")]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "settings").write_text("spark.master.rest.enabled false\n")
    address = ["--host", LOOPBACK, "--port", 0, "--webui-port", 0, "--properties-file", folder / "settings"]
    with ExitStack() as daemons:
        master = ["org.apache.spark.deploy.master.Master", *address]
        url = daemons.enter_context(spark_daemon(folder / "master", master, r"spark://[\d.]+:\d+"))[0]
        for name in "ab":
            room = ["--cores", 1, "--memory", "1g", "--work-dir", folder / name / "work"]
            worker = ["org.apache.spark.deploy.worker.Worker", *address, *room, url]
            daemons.enter_context(spark_daemon(folder / name, worker, "Successfully registered"))
        yield url, folder


@pytest.mark.parametrize("kill", [False, True], ids=["undisturbed", "one executor killed"])
def test_a_cluster_that_has_nothing_installed_gives_the_local_table(
    spark, cluster, own_files, tmp_path, kill
):
    url, workers = cluster
    documents = ({"id": n, "text": f"{DOCUMENTS[n % 10]['text']} {n}"} for n in range(90_000))
    feed = write_lines(tmp_path / "in.jsonl", documents)
    options = ["--model", own_files[0], "--model", own_files[1], "--kb", own_files[2]]
    tag(feed, tmp_path / "local", *options)

    job = [ROOT / "submit.sh", "tag_corpus", "--input", feed, "--output", tmp_path / "cluster", *options]
    job += ["--master", url, "--conf", f"spark.driver.host={LOOPBACK}"]
    job += ["--conf", "spark.scheduler.minRegisteredResourcesRatio=1", "--total-executor-cores", 2]
    before = set(workers.glob("*/work/*/*/stderr"))
    with running(job, env=SUBMIT_ENVIRONMENT, cwd=tmp_path) as driver:
        if kill:
            wait_for(lambda: list(tmp_path.glob(".cluster.work/**/task_*")), driver)
            os.kill(executors_in(workers)[0], signal.SIGKILL)
        assert driver.wait(900) == 0
    logs = [log.read_text() for log in set(workers.glob("*/work/*/*/stderr")) - before]
    assert len(logs) == 2 + kill and sum("Running task" in log for log in logs) >= 2

    local, remote = (pq.read_table(tmp_path / name).sort_by("doc_id") for name in ("local", "cluster"))
    assert local.num_rows == 90_000 and remote == local
    counts = [record(tmp_path / name)["counts"] | {"top": None} for name in ("local", "cluster")]
    assert counts[0] == counts[1]


@pytest.fixture(scope="module")
def two_nights(spark, tmp_path_factory):
    """An output, and a new input for one of its nights that is read in two tasks."""
    folder = tmp_path_factory.mktemp("nights")
    tag(NEWS, folder / "out", "--date", OTHER_NIGHT)
    tag(write_lines(folder / "old.jsonl", DOCUMENTS[:3]), folder / "out", "--date", NIGHT)
    write_lines(folder / "in" / "a.jsonl", DOCUMENTS[3:6])
    pq.write_table(pa.Table.from_pylist(DOCUMENTS[6:]), folder / "in" / "b.parquet")
    return folder


@pytest.mark.parametrize("point", KILLS)
def test_a_driver_killed_in_a_rerun_loses_and_doubles_nothing(two_nights, tmp_path, point):
    out = Path(shutil.copytree(two_nights / "out", tmp_path / "out"))
    night, other = out / f"date={NIGHT}", out / f"date={OTHER_NIGHT}"
    old, new = ([document["id"] for document in part] for part in (DOCUMENTS[:3], DOCUMENTS[3:]))
    survivor = new if point in ("after the swap", "deleting the old night") else old
    untouched = files_in(other)

    job = [
        "--input",
        two_nights / "in",
        "--output",
        out,
        "--date",
        NIGHT,
        "--conf",
        f"spark.local.dir={two_nights}",
    ]
    with running([sys.executable, "-c", DYING_DRIVER, *KILLS[point], tmp_path / ".out.work", *job]) as driver:
        assert driver.wait(900) == -signal.SIGKILL
    ids = [row["doc_id"] for row in read(out) if row["date"] == NIGHT]
    assert ids == ([] if point == "in the middle of the swap" else survivor)

    with pytest.raises(DataError):  # even a run that fails recovers the night
        tag(tmp_path / "missing", out, "--date", NIGHT)
    assert [row["doc_id"] for row in read(night)] == survivor
    tag(two_nights / "in", out, "--date", NIGHT)
    assert [row["doc_id"] for row in read(night)] == new
    assert list(tmp_path.iterdir()) == [out] and files_in(other) == untouched


def test_annotate_under_spark_connect(spark, own_files, tmp_path):
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    # The server's Python has the libraries but, without the .pth files, not this package.
    python = tmp_path / "python"
    libraries = Path(pa.__file__).parents[1]
    python.write_text(f'#!/bin/sh\nPYTHONPATH="$PYTHONPATH:{libraries}" exec {sys.executable} -S "$@"\n')
    python.chmod(0o755)
    server = ["org.apache.spark.deploy.SparkSubmit", "--master", "local[1]"]
    for setting in (
        f"connect.grpc.binding.address={LOOPBACK}",
        f"connect.grpc.binding.port={port}",
        "ui.enabled=false",
    ):
        server += ["--conf", f"spark.{setting}"]
    server += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    with spark_daemon(
        tmp_path / "server", server, "Spark Connect server started", PYSPARK_PYTHON=str(python)
    ):
        arguments = [f"sc://{LOOPBACK}:{port}", NEWS, own_files[0], tmp_path / "connect.parquet"]
        subprocess.run([sys.executable, "-c", CONNECT_CLIENT, *arguments], check=True, timeout=900)
    tag(NEWS, tmp_path / "classic", "--model", own_files[0], "--tokens")
    assert read(tmp_path / "connect.parquet") == read(tmp_path / "classic")


def test_the_jobs_tests_pass_on_the_oldest_pyspark(request):
    folder = request.config.cache.mkdir("pyspark-4.0")
    if not (folder / "pyspark").exists():
        install = ["-m", "pip", "install", "--quiet", "--target", folder, "pyspark==4.0.*"]
        subprocess.run([sys.executable, *install], check=True)
    environment = {name: value for name, value in os.environ.items() if name != "SPARK_HOME"}
    environment["PYTHONPATH"] = str(folder)
    version = [sys.executable, "-c", "import pyspark; print(pyspark.__version__)"]
    assert subprocess.check_output(version, env=environment, text=True).startswith("4.0.")
    subprocess.run([sys.executable, "-m", "pytest", "-q", Path(__file__).parent], env=environment, check=True)
