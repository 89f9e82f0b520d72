"""The least that a Spark job can do: start, write ten rows to the folder given, and stop."""

import sys

from pyspark.sql import SparkSession

if __name__ == "__main__":
    spark = SparkSession.builder.config("spark.ui.enabled", "false").getOrCreate()
    spark.range(10).write.parquet(sys.argv[1])
    spark.stop()
