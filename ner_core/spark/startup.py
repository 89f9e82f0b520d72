"""Import pyspark quickly, in the driver and, run as Spark's daemon module, in its workers."""

import sys

_ZIPS = "/pyspark/python/lib/"


def prefer_installed_pyspark() -> None:
    """Spark puts zips of its Python source first on the path, and each process compiles them anew.

    Where pip installed that very Spark, the same modules lie beside it with their bytecode.
    """
    if "pyspark" not in sys.modules:
        sys.path[:] = [
            path for path in sys.path if _ZIPS not in path or path.partition(_ZIPS)[0] not in sys.path
        ]


if __name__ == "__main__":
    prefer_installed_pyspark()
    from pyspark.daemon import manager

    manager()
