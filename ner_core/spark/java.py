"""Check for a Java that Spark can run on, before Spark fails less clearly."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from ner_core.errors import NerCoreError

OLDEST = 17
LOG_SETTINGS = Path(__file__).with_name("log4j2.properties")


def require() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(f"{home}/bin/java" if home else "java")
    fix = f"Install Java {OLDEST} or later (such as the package openjdk-{OLDEST}-jre-headless)."
    if not java:
        raise NerCoreError(f"{f'JAVA_HOME ({home}) holds no Java' if home else 'Java was not found'}. {fix}")
    # The `release` file gives the version without the cost of starting a JVM.
    with suppress(OSError):
        release = (Path(java).resolve().parents[1] / "release").read_text()
        version = re.search(r'JAVA_VERSION="(?:1\.)?(\d+)', release)
        if version and int(version[1]) < OLDEST:
            raise NerCoreError(f"{java} is Java {version[1]}, too old for Spark. {fix}")


def driver_options() -> str:
    """SPARK_SUBMIT_OPTS for a JVM that we start. The user's own come last, and win."""
    return f"-Dlog4j2.configurationFile={LOG_SETTINGS.as_uri()} {os.environ.get('SPARK_SUBMIT_OPTS', '')}"


if __name__ == "__main__":  # submit.sh asks before it installs anything
    try:
        require()
    except NerCoreError as error:
        raise SystemExit(f"Error: {error}") from None
