from ner_core.cli import run_job

run_job("tag")
