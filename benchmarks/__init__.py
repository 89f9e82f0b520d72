"""Benchmarks. Run one from the top of the clone, as in `python -m benchmarks.speed --help`."""

import os

# Set before numpy is loaded: a peer's loop is timed on one core, and then credited with all of them.
os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
