"""A file is replaced or removed only if gmplab wrote it, and nobody has changed it since."""

import ast
import json
import random
import re
from pathlib import Path

import pytest

import gmplab
import gmplab_analysis
from gmplab_analysis.errors import BadInputError
from gmplab_analysis.output.files import Outputs

STUDY = """
workload = "toy"
repeats = 1
[[figure]]
name = "f"
kind = "bars"
[[table]]
name = "{table}"
"""


def write(folder, files, command="plot", **options):
    with Outputs(folder, command, **options) as outputs:
        for name, text in files.items():
            outputs.write(name, text)
    return outputs


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.mark.parametrize("seed", range(20))
def test_no_order_of_commands_and_edits_loses_a_users_text(tmp_path, seed):
    choose, names = random.Random(seed), ["a", "b", "sub/c"]
    (tmp_path / "sub").mkdir()
    users = {}
    for step in range(40):
        name, action = choose.choice(names), choose.choice(["edit", "delete", "write", "write"])
        if action == "edit":
            users[name] = f"the user's {step}"
            (tmp_path / name).write_text(users[name])
        elif action == "delete":
            users.pop(name, None)
            (tmp_path / name).unlink(missing_ok=True)
        elif users.keys() & (files := dict.fromkeys(choose.sample(names, 2), str(step))).keys():
            before = contents(tmp_path)
            with pytest.raises(BadInputError):
                write(tmp_path, files)
            assert contents(tmp_path) == before
        else:
            write(tmp_path, files).remove_others()
            found = {at: (tmp_path / at).read_text() for at in names if (tmp_path / at).exists()}
            assert found == files | users


def test_one_command_does_not_replace_the_file_of_another(tmp_path):
    write(tmp_path, {"host.toml": "costs"}, "calibrate")
    with pytest.raises(BadInputError, match="was not written by `run --trace`"):
        write(tmp_path, {"host.toml": "events"}, "run --trace")


def test_a_ledger_cannot_have_a_file_outside_its_folder_removed(tmp_path):
    write(tmp_path, {"thesis": "text"})
    _, _, digest = json.loads((tmp_path / ".gmplab-written").read_text())
    (tmp_path / "theirs").mkdir()
    lines = [json.dumps(["plot", name, digest]) for name in ("../thesis", f"{tmp_path}/thesis")]
    (tmp_path / "theirs/.gmplab-written").write_text("\n".join([*lines, '["cut sh']))
    write(tmp_path / "theirs", {}).remove_others()
    assert (tmp_path / "thesis").read_text() == "text"


def test_a_link_to_an_output_that_was_moved_stays_a_link(tmp_path):
    write(tmp_path, {"f.pdf": "first"})
    (tmp_path / "f.pdf").rename(tmp_path / "paper.pdf")
    (tmp_path / "f.pdf").symlink_to("paper.pdf")
    write(tmp_path, {"f.pdf": "second"})
    assert (tmp_path / "paper.pdf").read_text() == "second"


def test_plot_replaces_its_own_files_and_no_other(fake, sweep, lab):
    sweep(STUDY.format(table="t"))
    Path("out/report.html").write_text("mine")
    assert "out/report.html was not written by `plot`" in lab("plot out", expect=2).err
    assert Path("out/report.html").read_text() == "mine"
    Path("out/report.html").unlink()
    lab("plot out")

    Path("out/tables/t.tex").write_text("polished")
    assert "t.tex has been changed since `plot` wrote it" in lab("plot out", expect=2).err
    sweep(STUDY.format(table="renamed"))
    assert "t.tex is out of date" in lab("plot out").err
    assert [path.read_text() for path in Path("out/tables").glob("t.*")] == ["polished"]
    assert "renamed" in Path("out/report.html").read_text()


def test_a_folder_that_the_first_release_plotted_is_plotted_with_nothing_lost(fake, sweep, lab):
    sweep(STUDY.format(table="t"))
    listed = {"tables/t.tex": b"perhaps edited", "tables/gone.md": b"stale"}
    old = listed | {"report.html": b"old report", ".plotted": "\n".join(listed).encode()}
    Path("out/tables").mkdir()
    for name, content in (old | {"tables/mine.md": b"mine"}).items():
        Path("out", name).write_bytes(content)
    assert "moved to out/earlier-1" in lab("plot out").err
    assert contents("out/earlier-1") == old
    assert sorted(contents("out/tables")) == ["mine.md", "t.csv", "t.md", "t.tex"]
    assert not lab("plot out").err


_WRITING_CALL = re.compile(
    r"""(.*\.)?(write_text|write_bytes|unlink|rmdir|rename|touch|truncate|symlink_to|hardlink_to
               |savefig|to_csv|to_parquet|to_pickle|rmtree|copyfile|copytree)
       |os\.(remove|replace|renames|removedirs)|shutil\.(move|copy|copy2)|np\.save\w*""",
    re.VERBOSE,
)
# The other modules that write, none of them to a file of the user's.
_EXCUSED = {
    "output/files.py": "is the one that may",
    "plugins/cache.py": "keeps gmplab's cache",
    "plugins/source.py": "copies a plugin into that cache",
    "plugins/programs.py": "compiles in that cache",
    "plugins/toolchain.py": "links in that cache",
    "imports/form.py": "writes an imported program into that cache",
    "imports/importer.py": "copies an imported program into that cache",
    "bench/peers.py": "builds the peers in that cache",
    "artifact/packing.py": "lays an artifact out in a temporary folder, and archives it as a draft",
    "host/turns.py": "makes the host's lock files",
    "manual/redraw.py": "rewrites the docs of a checkout, which are under git",
    "manual/examples.py": "saves a page's examples in the new folder that redraw makes",
}
# Single calls, none of which can destroy a user's file.
_EXCUSED_CALLS = {
    "styled_figure.py": "super().savefig(*arguments, **options)",
    "style.py": "figure.savefig((picture := io.BytesIO()), format=suffix, metadata=metadata)",
    "reading.py": "drawn.savefig((picture := io.BytesIO()), format='png',"
    " dpi=_DOTS_AN_INCH_IN_A_NOTEBOOK)",
    "database.py": "(folder / '.lock').open('a')",
    "credentials.py": "path.hardlink_to(draft.name)",
    "client.py": "(folder / 'metrics.json').write_text(json.dumps(record['metrics']))",
    "import_.py": "shutil.copyfile(program.path, outputs.draft(out.name))",
    "tracing.py": "path.write_text(json.dumps(whole, separators=(',', ':')), encoding='utf-8')",
    "processes.py": "Path(f'/proc/{pid}/oom_score_adj').write_text('1000')",
}


def writing_calls(source):
    for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
        name = ast.unparse(call.func)
        arguments = [ast.unparse(each) for each in (*call.args, *(k.value for k in call.keywords))]
        opens = re.fullmatch(r"(.*\.)?(fd)?open", name) and any(
            re.fullmatch(r"'[rbt]*[wax+][bt+]*'|.*O_(WRONLY|RDWR).*", each) for each in arguments
        )
        # `str.replace` takes two arguments, and `Path.replace` one.
        moves = name.endswith(".replace") and len(call.args) == 1 and not call.keywords
        if opens or moves or _WRITING_CALL.fullmatch(name):
            yield ast.unparse(call)


def test_no_other_module_writes_or_deletes_files():
    found = [
        f"{path}: {call}"
        for package in (gmplab, gmplab_analysis)
        for path in Path(package.__file__).parent.rglob("*.py")
        if f"{path.parent.name}/{path.name}" not in _EXCUSED
        for call in writing_calls(path.read_text(encoding="utf-8"))
        if call != _EXCUSED_CALLS.get(path.name)
    ]
    assert found == []


def test_that_search_tells_writing_from_reading():
    writing = ["p.write_text(t)", "open(p, 'w')", "p.open(mode='r+b')", "p.replace(q)"]
    writing += ["shutil.rmtree(p)", "os.remove(p)", "os.open(p, os.O_WRONLY)", "(p / q).unlink()"]
    reading = ["p.open('rb')", "open(p)", "text.replace(a, b)", "names.remove(a)"]
    assert list(writing_calls("\n".join(writing + reading))) == writing
