"""What submit.sh does once the environment exists: sort the arguments, and become spark-submit."""

import os
import sys
from importlib import import_module, util
from pathlib import Path

import click

from ner_core import commands
from ner_core.commands._options import job_names, load_settings, parse_properties
from ner_core.errors import NerCoreError, UsageError
from ner_core.settings import require_known
from ner_core.spark import java, noise

JOBS = Path(__file__).parents[2] / "jobs"
SPARK_OPTIONS = (
    *("--deploy-mode", "--name", "--queue", "--properties-file", "--proxy-user", "--principal", "--keytab"),
    *("--jars", "--packages", "--exclude-packages", "--repositories", "--py-files", "--files", "--archives"),
    *("--driver-memory", "--driver-java-options", "--driver-class-path", "--driver-library-path"),
    *("--executor-memory", "--executor-cores", "--num-executors", "--total-executor-cores"),
)
SHARED_OPTIONS = ("--master", "--conf", "--settings")  # the job reads these too
Options = list[tuple[str, str]]


def main(arguments: list[str]) -> None:
    if not arguments or arguments[0] in ("-h", "--help"):
        click.echo(f"Usage: submit.sh JOB [options]\nJobs: {', '.join(job_names())}. Each has --help.")
        sys.exit(0 if arguments else UsageError.exit_code)
    job, *rest = _take(arguments, [*SPARK_OPTIONS, *SHARED_OPTIONS])[1] or [""]
    require_known(job, job_names(), "There is no job")
    own = {
        name for option in import_module(f"{commands.__name__}.{job}").command.params for name in option.opts
    }
    if "--master" not in own or {"-h", "--help"} & set(rest):
        arguments.remove(job)
        os.execv(
            sys.executable,
            [sys.executable, "-P", "-c", f"import ner_core.cli as c; c.run_job({job!r})", *arguments],
        )
    options, (_, *rest) = _take(arguments, [*(set(SPARK_OPTIONS) - own), *SHARED_OPTIONS])
    shared = [word for option in options if option[0] in SHARED_OPTIONS for word in option]
    java.require()
    command = [_spark_submit(), *_spark_arguments(options), str(JOBS / f"{job}.py"), *rest, *shared]
    os.environ["SPARK_SUBMIT_OPTS"] = java.driver_options()
    os.dup2((pipe := noise.filtered_stderr()).fileno(), 2)
    pipe.close()
    os.execv(command[0], command)


def _take(arguments: list[str], names: list[str]) -> tuple[Options, list[str]]:
    """The named options with their values, and every other word."""
    taken, rest, words = [], [], iter(arguments)
    for word in words:
        name, equals, value = word.partition("=")
        if name not in names:
            rest.append(word)
        elif equals or (value := next(words, "")):
            taken.append((name, value))
        else:
            raise UsageError(f"{name} needs a value.")
    return taken, rest


def _spark_arguments(options: Options) -> list[str]:
    def values(wanted: str) -> list[str]:
        return [value for name, value in options if name == wanted]

    named = values("--settings") or list(
        filter(None, os.environ.get("NER_CORE_SETTINGS", "").split(os.pathsep))
    )
    properties = load_settings(named).spark | parse_properties(values("--conf"))
    master = (values("--master") or [properties.get("spark.master") or os.environ.get("MASTER", "local[*]")])[
        -1
    ]
    others = {name: value for name, value in options if name not in SHARED_OPTIONS}
    if others.get("--deploy-mode", properties.get("spark.submit.deployMode")) == "cluster":
        raise UsageError(
            "submit.sh runs the driver on this machine. For --deploy-mode cluster, install ner-core "
            "on the cluster and call spark-submit jobs/JOB.py."
        )
    properties.setdefault("spark.pyspark.driver.python", sys.executable)
    if master.partition("[")[0] == "local":
        properties.setdefault("spark.pyspark.python", sys.executable)
    elif "spark.pyspark.python" not in properties:  # which would say that executors have their own
        from ner_core.spark import environment

        properties["spark.pyspark.python"] = environment.PYTHON
        theirs = others.get("--archives") or properties.pop("spark.archives", "")
        others["--archives"] = f"{theirs},{environment.packed().as_uri()}#{environment.FOLDER}".lstrip(",")
    pairs = [("--master", master), *others.items(), *(("--conf", f"{k}={v}") for k, v in properties.items())]
    return [word for pair in pairs for word in pair]


def _spark_submit() -> str:
    """The cluster's own Spark if SPARK_HOME names one, else the one in this environment."""
    if not os.environ.get("SPARK_HOME"):
        pyspark = util.find_spec("pyspark")
        if not pyspark or not pyspark.origin:
            raise UsageError(
                'This environment has no pyspark. Install ner-core with its extra: "ner-core[spark]".'
            )
        os.environ["SPARK_HOME"] = os.path.dirname(pyspark.origin)
    path = Path(os.environ["SPARK_HOME"], "bin", "spark-submit")
    if not path.is_file():
        raise UsageError(f"SPARK_HOME holds no Spark: there is no {path}. Correct it or unset it.")
    return str(path)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except NerCoreError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(error.exit_code)
