"""With the real compiler and the real runners."""

import json
import os
import pickle
import shlex
import shutil
from pathlib import Path

import pytest

from gmplab.host.installation import NATIVE, SIMULATED, runner_folder
from gmplab.plugins.programs import is_used, offers, program_folder
from gmplab.plugins.source import read_plugin
from gmplab.plugins.toolchain import Toolchain
from gmplab_analysis.errors import BadInputError, LabError

ROOT = Path(__file__).parents[3]
RUN = "run tree --machine epyc-2s --procs 8 --set workload.depth=8 --json"

# Quick to compile, as it includes nothing.
TINY = "int tiny() { return 1; }\n"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.fixture
def compiles(lab, tmp_path, monkeypatch):
    """Starts with an empty cache, and lists the programs for which something is compiled."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    programs, original = [], Toolchain.compile

    def compile_and_count(kit, *arguments):
        programs.append(kit.program.name)
        return original(kit, *arguments)

    monkeypatch.setattr(Toolchain, "compile", compile_and_count)
    return programs


@pytest.fixture
def own_build(lab, tmp_path, monkeypatch):
    """A copy of gmplab-sim and its kit, which a test may change."""
    folder = tmp_path / "build"
    shutil.copytree(runner_folder() / "kit", folder / "kit")
    shutil.copy(runner_folder() / SIMULATED, folder)
    monkeypatch.setenv("GMPLAB_RUNNERS", str(folder))
    return folder


def test_a_plugin_is_its_file_and_its_own_headers_wherever_they_are(lab):
    write(
        {
            "ideas/mine.cpp": '#include "parts/a.hpp"\n#include <vector>\n#include "gmplab/go.hpp"',
            "ideas/parts/a.hpp": '  #  include "../../common.hpp"\n#include "a.hpp"',
            "ideas/unused.hpp": "",
            "common.hpp": "// first",
        }
    )
    plugin = read_plugin("ideas/mine.cpp")
    assert plugin.name == "mine.cpp"
    assert list(plugin.files) == ["ideas/mine.cpp", "ideas/parts/a.hpp", "common.hpp"]
    assert read_plugin(Path("ideas/mine.cpp").absolute()) == plugin

    write({"ideas/unused.hpp": "// changed"})
    assert read_plugin("ideas/mine.cpp") == plugin
    write({"common.hpp": "// second"})
    assert read_plugin("ideas/mine.cpp") != plugin
    assert read_plugin(pickle.loads(pickle.dumps(plugin)).write(Path("kept"))) == plugin


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("other.cpp", None, "other.cpp: no such file"),
        (".", None, "not a file"),
        ("mine.hpp", b"", "a C\\+\\+ source file"),
        ("mine.cpp", TINY.encode("utf-16"), "save it as UTF-8"),
        ("mine.cpp", b'#include "/home/me/a.hpp"', "includes /home/me/a.hpp; name it relative"),
        pytest.param("mine.cpp", b" " * (17 << 20), "more than 16 MiB", id="huge"),
    ],
)
def test_what_cannot_be_a_plugin_is_refused(lab, name, content, message):
    if content is not None:
        Path(name).write_bytes(content)
    with pytest.raises(BadInputError, match=message):
        read_plugin(name)


@pytest.mark.parametrize(("runner", "platform"), [(NATIVE, "native"), (SIMULATED, "sim")])
def test_a_plugin_gets_the_flags_of_a_file_in_policies(lab, monkeypatch, runner, platform):
    def affecting_code(words):
        return {word for word in words if word.startswith(("-D", "-O", "-f", "-m", "-std", "-g"))}

    commands = json.loads((runner_folder().parent / "compile_commands.json").read_text())
    built_in = next(
        each["command"] for each in commands if f"gmplab-policies-{platform}.dir" in each["command"]
    )
    given = []
    monkeypatch.setattr(Toolchain, "_drive", lambda _, *words: given.extend(map(str, words)))
    Toolchain(runner_folder() / runner).compile(Path("mine.cpp"), Path(), Path("mine.o"))
    differing = affecting_code(given) ^ affecting_code(shlex.split(built_in))
    assert all(flag.startswith("-fmacro-prefix-map") for flag in differing), differing


def test_a_copy_of_a_built_in_policy_needs_another_name_and_then_gives_the_same_record(lab):
    source = (ROOT / "policies" / "steal" / "random.cpp").read_text()
    write({"same.cpp": source})
    refusal = lab(f"{RUN} --plugin same.cpp", expect=2).err
    assert "same.cpp: two steal policies are named 'random'" in refusal

    # As an editor on Windows saves it.
    Path("a copy.cpp").write_text(source.replace('"random"', '"copy"'), "utf-8-sig", newline="\r\n")
    (built_in,) = lab(RUN).records
    (copy,) = lab(f"{RUN} --plugin 'a copy.cpp' --set steal=copy").records
    assert copy["counters"]["steals"] > 0
    assert (copy["metrics"], copy["counters"]) == (built_in["metrics"], built_in["counters"])

    offered = offers(read_plugin("a copy.cpp"), SIMULATED)
    assert offered == {("steal", "copy")}
    assert is_used(offered, copy)
    assert not is_used(offered, built_in)


SLOW_HOOK = """
    #include <gmplab/policy.hpp>
    #include <map>
    #include <vector>
    using namespace gmplab;
    std::map<std::string, std::vector<int>> data_of_its_own = {{"a", std::vector<int>(1000)}};
    struct Slow : policy::TunableSteal {
      explicit Slow(const policy::Setup& setup)
          : TunableSteal(setup), rounds(setup.settings.count("rounds")) {}
      int victim(const policy::View& view, int, int step) override {
        for (int i = 0; i < rounds; ++i) asm volatile("" : "+r"(i));
        return step < view.procs() ? (view.p() + step) % view.procs() : none;
      }
      int rounds;
    };
    const Parameter rounds = Parameter::integer("rounds", 0, 0, 1000000, "", "");
    const policy::Register<Slow> slow("slow", "", {rounds});
"""


def test_a_hook_costs_what_its_code_does_and_nothing_while_it_is_unused(lab):
    write({"slow.cpp": SLOW_HOOK})
    line = "run pipeline --machine xeon-2s --procs 8 --set workload.items=200 --json"
    (alone,) = lab(line).records
    (beside,) = lab(f"{line} --plugin slow.cpp").records
    assert (beside["metrics"], beside["counters"]) == (alone["metrics"], alone["counters"])

    line += " --plugin slow.cpp --set steal=slow"
    (quick,) = lab(line).records
    (slow,) = lab(f"{line} --set steal.rounds=200000").records
    assert slow["metrics"]["wall_ns"] > 1.5 * quick["metrics"]["wall_ns"]


def test_plugins_whose_classes_share_a_name_each_run_their_own_code(lab):
    source = """
        #include <gmplab/policy/steal.hpp>
        using namespace gmplab::policy;
        inline const std::vector<int> computed(1, NUMBER);
        struct Mine : StealPolicy {
          Reach reach(int, int) const override { return Reach::none; }
          int victim(const View&, int, int) override { return gmplab::none; }
          void report(std::map<std::string, std::uint64_t>& counters) const override {
            static constexpr std::array table = {NUMBER, 0};
            const std::size_t first = counters.size();
            counters["data"] = table.at(first);
            counters["computed"] = computed.at(first);
            counters["code"] = NUMBER;
          }
        };
        const Register<Mine> registered("mineNUMBER", "");
    """
    write({f"{number}.cpp": source.replace("NUMBER", str(number)) for number in (1, 2)})
    for number in (1, 2):
        (record,) = lab(f"{RUN} --plugin 1.cpp --plugin 2.cpp --set steal=mine{number}").records
        found = [record["counters"][f"steal.{key}"] for key in ("code", "data", "computed")]
        assert found == [number] * 3


def test_errors_are_shown_as_they_are_with_the_users_paths(lab):
    write({"my/bad.cpp": '#include "part.hpp"\n', "my/part.hpp": "\nint x = oops;\n"})
    error = lab(f"{RUN} --plugin my/bad.cpp", expect=2).err
    assert "bad.cpp does not compile" in error
    assert "\nmy/part.hpp:2:9: error:" in error
    assert "int x = oops;" in error

    write({"unlinked.cpp": "int absent();\nint x = absent();\n"})
    assert "absent()" in lab(f"{RUN} --plugin unlinked.cpp", expect=2).err


def test_a_warning_is_shown_and_stops_nothing(compiles, capfd):
    write({"mine.cpp": "int f(int unused) { return 1; }\n"})
    program_folder([NATIVE, SIMULATED], [read_plugin("mine.cpp")])
    assert capfd.readouterr().err.count("mine.cpp:1:11: warning:") == 1


def test_a_plugin_that_registers_nothing_is_refused(lab):
    write({"TINY.CC": TINY})
    with pytest.raises(BadInputError, match="registers no policy, preset or workload"):
        offers(read_plugin("TINY.CC"), SIMULATED)


def test_only_what_is_needed_and_has_changed_is_compiled(compiles):
    write({"a.cpp": '#include "a.hpp"\n', "a.hpp": TINY, "b.cpp": ""})
    a, b = read_plugin("a.cpp"), read_plugin("b.cpp")
    first = program_folder([SIMULATED], [a])
    assert program_folder([SIMULATED], [a, a]) == first
    assert compiles == [SIMULATED]

    program_folder([SIMULATED, "gmplab-check"], [a])
    assert compiles == [SIMULATED]
    program_folder([SIMULATED], [a, b])
    assert compiles == [SIMULATED] * 2

    write({"a.hpp": "int other;"})
    assert program_folder([SIMULATED], [read_plugin("a.cpp"), b]) != first
    assert compiles == [SIMULATED] * 3


def test_another_build_or_compiler_is_never_served_from_the_cache(own_build, compiles):
    write({"tiny.cpp": TINY})
    recipe = own_build / "kit" / f"{SIMULATED}.recipe"
    compiler = recipe.read_text().splitlines()[0].removeprefix("compiler=")
    patched = own_build / "patched-c++"
    patched.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo patched\nexec {compiler} "$@"\n')
    patched.chmod(0o755)

    def folder_after(file, old, new):
        file.write_bytes(file.read_bytes().replace(os.fsencode(old), os.fsencode(new)))
        return program_folder([SIMULATED], [read_plugin("tiny.cpp")])

    folders = [
        folder_after(recipe, "", ""),
        folder_after(recipe, "-Wall", "-O1"),
        folder_after(recipe, compiler, patched),
        folder_after(own_build / "kit/include/gmplab/go.hpp", "#pragma once", "#pragma  once"),
        folder_after(
            own_build / "kit/libgmplab-policies-sim.a", "Go's decisions", "go's decisions"
        ),
    ]
    assert len(set(folders)) == 5
    assert len(compiles) == 4  # The policies' archive needs only another link.


def test_a_rebuild_during_a_compile_is_not_cached(own_build, compiles, monkeypatch):
    write({"tiny.cpp": TINY})
    monkeypatch.setattr(
        Toolchain, "isolate", lambda *_: (own_build / "kit/include/gmplab/a.hpp").touch()
    )
    with pytest.raises(LabError, match="rebuilt while"):
        program_folder([SIMULATED], [read_plugin("tiny.cpp")])
    assert not list(Path("cache").rglob("ready"))
