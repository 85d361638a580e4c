"""Notebooks without a browser. tests/browser/test_notebook.py runs the shipped ones."""

import json
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_clean(path):
    assert not any(cell.get("outputs") for cell in nbformat.read(path, as_version=4).cells)


def test_a_notebook_that_is_run_unattended_keeps_the_answer_and_a_picture(tmp_path):
    source = "import kdash\nkdash.explore(kdash.analyze(kdash.example('faithful'), k_max=3))"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    NotebookClient(notebook, timeout=200, resources={"metadata": {"path": tmp_path}}).execute()
    saved = json.dumps(notebook.cells[0].outputs)
    assert "<b>2 clusters</b>" in saved and "<img" in saved and len(saved) < 1.5e6
