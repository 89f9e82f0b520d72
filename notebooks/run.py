"""Run the notebooks and save their outputs."""

import os
import tempfile
from pathlib import Path

import click
import nbformat
from nbclient import NotebookClient
from traitlets.config import Config

FOLDER = Path(__file__).resolve().parent
NAMES = sorted(path.stem for path in FOLDER.glob("*.ipynb"))


def execute(name: str, data: Path | None) -> nbformat.NotebookNode:
    """The notebook with fresh outputs. Without `data` it runs on its small sample from examples/."""
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
    environment = {key: value for key, value in os.environ.items() if key != "NER_CORE_DATA"}
    with tempfile.TemporaryDirectory() as private:
        no_ports = Config(KernelManager={"transport": "ipc", "ip": f"{private}/kernel"})
        where = {"metadata": {"path": FOLDER}}
        client = NotebookClient(notebook, config=no_ports, record_timing=False, resources=where)
        client.execute(env=environment | ({"NER_CORE_DATA": str(data)} if data else {}))
    for cell in notebook.cells:
        if cell.cell_type == "code":  # logs name this machine's folders
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook


@click.command(epilog="Example: python notebooks/run.py thesis --data corpora/")
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option(
    "--data",
    envvar="NER_CORE_DATA",
    required=True,
    show_envvar=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The folder of public corpora.",
)
def main(names: tuple[str, ...], data: Path) -> None:
    """Run the named notebooks, or all of them, in full, and save them with their outputs."""
    for name in names or NAMES:
        click.echo(f"Running {name}.ipynb")
        nbformat.write(execute(name, data), FOLDER / f"{name}.ipynb")


if __name__ == "__main__":
    main()
