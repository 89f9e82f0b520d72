import ast
import runpy
from pathlib import Path

import nbformat
import pytest

FOLDER = Path(__file__).parents[2] / "notebooks"
NAMES = sorted(path.stem for path in FOLDER.glob("*.ipynb"))


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def pictures(notebook):
    return sum(
        "image/png" in shown.get("data", {}) for cell in code_cells(notebook) for shown in cell.outputs
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_runs_on_its_sample(name):
    execute = runpy.run_path(str(FOLDER / "run.py"))["execute"]
    assert pictures(execute(name, None)) > 0


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_is_saved_with_its_figures_and_defines_nothing(name):
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
    assert pictures(notebook) > 0
    tree = ast.parse("\n".join(cell.source for cell in code_cells(notebook)))
    assert not [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.ClassDef)]
