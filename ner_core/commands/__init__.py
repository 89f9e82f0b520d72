"""One module a command. Each exposes a click `command` and imports its heavy parts when it runs."""
