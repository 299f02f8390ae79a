"""How the peers' toolchains are found, and the Rust and Java peers themselves if they are there."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

from gmplab.bench.cases import HTTP
from gmplab.bench.peers import PEERS, SOURCES, PeerBuilder

# The number of leaves is no power of ten, so that the tree is uneven.
SIZES = {
    "spawn": {"tasks": 300},
    "yield": {"tasks": 5, "rounds": 20},
    "pingpong": {"rounds": 50},
    "skynet": {"leaves": 137},
    "fib": {"n": 9},
    "mutex": {"tasks": 5, "rounds": 20},
}


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def build(name):
    return PEERS[name].build(PeerBuilder(), name)


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """A host whose only programs are those that a test puts in path/bin."""
    monkeypatch.setenv("PATH", str(tmp_path / "path" / "bin"))
    monkeypatch.setenv("GMPLAB_CACHE_DIR", str(tmp_path / "a cache"))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    (tmp_path / "a cache" / "peers").mkdir(parents=True)
    return tmp_path


@pytest.mark.parametrize(
    ("home", "path", "chosen"),
    [
        ("21.0.2", "25", "21.0.2"),
        ("17.0.9", "25", "25"),
        (None, "25-ea", "25-ea"),
        (None, "17.0.9", None),
        ("1.8.0_392", None, None),
        (None, None, None),
    ],
)
def test_the_jdk_is_the_first_with_virtual_threads(bare, monkeypatch, home, path, chosen):
    monkeypatch.setenv("JAVA_HOME", str(bare / "home"))
    for folder, version in {"home": home, "path": path}.items():
        if version:
            script(bare / folder / "bin/javac", f"echo Picked up -Xmx99g; echo javac {version}")
            script(bare / folder / "bin/java", f"echo openjdk {version}")
    program = build("java")
    assert (program and program.version) == (chosen and f"openjdk {chosen}")
    if program:
        assert subprocess.check_output([program.path], text=True).strip() == program.version


def test_a_rust_that_is_too_old_counts_as_missing(bare):
    script(bare / "path/bin/cargo", "exit 1")
    script(bare / "path/bin/rustc", "echo 'rustc 1.79.0 (129f3b996 2024-06-10)'")
    assert build("may") is build("rayon") is None


def test_the_newest_onetbb_is_taken_whatever_was_found_before(tmp_path):
    for year in (3001, 3002):
        folder = tmp_path / str(year) / "lib/cmake/TBB"
        folder.mkdir(parents=True)
        (folder / "TBBConfig.cmake").touch()
        (folder / "TBBConfigVersion.cmake").write_text(f"set(PACKAGE_VERSION {year}.1)")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(probe NONE)\n"
        f'include("{SOURCES}/onetbb/find_newest.cmake")\n'
        'file(WRITE "${PROJECT_BINARY_DIR}/found" "${TBB_VERSION}")\n'
    )

    def found(**years):
        places = {name: str(tmp_path / str(year)) for name, year in years.items()}
        command = ["cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja"]
        subprocess.run(command, env=os.environ | places, check=True, capture_output=True)
        return (tmp_path / "build/found").read_text()

    assert found(CMAKE_PREFIX_PATH=3001) == "3001.1"
    assert found(TBB_ROOT=3001, CMAKE_PREFIX_PATH=3002) == "3002.1"
    assert found(TBB_DIR=3001) == "3001.1"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("peers")


@pytest.fixture(scope="module", params=["tokio", "may", "rayon", "java"])
def peer(request, cache):
    """Its name and its program. Rust is not optimised, which makes the build much shorter."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GMPLAB_CACHE_DIR", str(cache))
        for name, value in {"OPT_LEVEL": "0", "LTO": "off"}.items():
            patch.setenv(f"CARGO_PROFILE_RELEASE_{name}", value)
        program = build(request.param)
    if not program:
        pytest.skip(f"needs {PEERS[request.param].needs}")
    return request.param, program.path


def request_for(workload, parameters):
    settings = {f"workload.{name}": value for name, value in parameters.items()}
    return json.dumps({"workload": workload, "procs": 2, "settings": settings})


def ask(program: Path, workload, parameters):
    request = request_for(workload, parameters)
    return subprocess.run([program], input=request, capture_output=True, text=True, timeout=60)


def test_a_peer_has_gmplabs_answers_and_counts_of_operations(lab, peer):
    name, program = peer
    for workload in (case for case in SIZES if case in PEERS[name].cases):
        sets = " ".join(f"--set workload.{key}={value}" for key, value in SIZES[workload].items())
        (ours,) = lab(f"run {workload} --procs 2 {sets} --json").records
        theirs = json.loads(ask(program, workload, SIZES[workload]).stdout)
        assert "status" not in theirs
        assert theirs["result"] == ours["result"]
        assert theirs["metrics"]["ops"] == ours["metrics"]["ops"]


def test_a_peer_refuses_a_setting_that_it_would_ignore(peer):
    ended = ask(peer[1], "skynet", {"leaves": 100, "fanout": 3})
    assert ended.returncode != 0
    assert "workload.fanout must be 10 for a peer" in ended.stderr


def test_a_server_answers_requests_in_turn_until_it_is_asked_to_close(peer):
    name, program = peer
    if HTTP not in PEERS[name].cases:
        assert "there is no case 'http'" in ask(program, HTTP, {}).stderr
        return
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([program], text=True, **pipes) as server:
        try:
            server.stdin.write(request_for(HTTP, {}))
            server.stdin.close()
            port = int(server.stderr.readline().removeprefix("serving http://127.0.0.1:")[:-2])
            with socket.create_connection(("127.0.0.1", port), timeout=30) as client:
                client.sendall(b"GET /ping HTTP/1.1\r\n\r\nGET /other HTTP/1.1\r\nConnec")
                client.sendall(b"tion: close\r\n\r\n")
                replies = b"".join(iter(lambda: client.recv(1024), b""))
        finally:
            server.kill()
    assert replies == (
        b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 2\r\n\r\n0\n"
        b"HTTP/1.1 404 Not Found\r\nContent-Type: text/plain\r\nContent-Length: 10\r\n"
        b"Connection: close\r\n\r\nNot Found\n"
    )
