"""The example notebook, run by a real kernel."""

import json
import sys
from pathlib import Path
from subprocess import run

NOTEBOOK = Path(__file__).parents[3] / "docs/guides/python.ipynb"


def test_the_notebook_is_stored_without_outputs():
    code = [cell for cell in json.loads(NOTEBOOK.read_text())["cells"] if "outputs" in cell]
    assert code
    assert [cell["outputs"] for cell in code] == [[]] * len(code)


def test_the_notebook_goes_from_a_plugin_to_a_restyled_figure(lab, tmp_path, monkeypatch):
    # With none of the user's own kernels and settings. Its temporary folder comes here too.
    for name in ("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "IPYTHONDIR", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    Path("mine.ipynb").write_bytes(NOTEBOOK.read_bytes())
    execute = "from nbclient.cli import main; main()"
    command = [sys.executable, "-I", "-c", execute, "--inplace", "--timeout=300", "mine.ipynb"]
    done = run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr

    cells = json.loads(Path("mine.ipynb").read_text())["cells"]
    shown = [output["data"] for c in cells for output in c.get("outputs", ()) if "data" in output]
    pages = ["".join(each.get("text/html", "")) for each in shown]
    assert any("pipeline under eager, simulated epyc-2s" in page for page in pages)
    assert any('<progress value="40" max="40">' in page for page in pages)
    assert sum("ratio to gmp" in page and "<table>" in page for page in pages) == 2
    assert "image/png" in shown[-1]
    (figure,) = tmp_path.glob("gmplab-notebook-*/time.pdf")
    assert b"/FontFile" in figure.read_bytes()
    assert b"/Type3" not in figure.read_bytes()
