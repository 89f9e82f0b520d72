"""Refer to a column by a name that may hold dots or backticks."""

from pyspark.sql import Column
from pyspark.sql import functions as F


def quoted(name: str) -> Column:
    return F.col("`" + name.replace("`", "``") + "`")
