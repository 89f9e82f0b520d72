"""Errors that users can act on. The command line prints them as one line and exits with their code."""


class NerCoreError(Exception):
    """The run failed."""

    exit_code = 1


class UsageError(NerCoreError):
    """An option or a setting is wrong."""

    exit_code = 2


class RefusedNightError(UsageError):
    """One night cannot be written where it belongs, though others may be."""


class DataError(NerCoreError):
    """An input, a model or a knowledge base cannot be used as it is."""

    exit_code = 3
