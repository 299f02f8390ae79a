"""With a real Dask scheduler and real workers, each a process, all on loopback."""

import json
import os
import re
import signal
import socket
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
from dask import config
from distributed import Client, Security

from gmplab.host.turns import Host
from gmplab.sweep import cluster, credentials
from gmplab.sweep.cluster import _BlockByHost
from gmplab.sweep.credentials import tls_address, tls_settings
from gmplab.sweep.progress import Meter
from gmplab.sweep.task import HostRunners, Task
from gmplab.sweep.workers import Worker

SIMULATED = """
    workload = "requests"
    machine = "xeon-2s"
    procs = 4
    repeats = 6
    set."workload.count" = 200
    axes.policy = ["gmp", "global"]
    axes."workload.load" = [0.3, 0.6]
"""


def dask(stack, *arguments, stderr=subprocess.DEVNULL, **variables):
    process = subprocess.Popen(
        [sys.executable, "-m", "gmplab", "dask", *arguments],
        env=os.environ | variables,
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        process_group=0,
    )
    stack.enter_context(process)
    stack.callback(kill_group, process)
    return process


def kill_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def start_scheduler(stack, folder, **variables):
    """Its address is given as tcp://, which has to mean TLS."""
    file = folder / "scheduler.json"
    where = ["--host", "127.0.0.1", "--port", "0", "--scheduler-file", file]
    process = dask(stack, "scheduler", *where, TMPDIR=str(folder), **variables)
    wait_until(lambda: file.exists() and file.read_text().endswith("}"))
    return process, json.loads(file.read_text())["address"].replace("tls://", "tcp://")


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return tmp_path_factory.mktemp("key") / "cluster.pem"


@pytest.fixture(autouse=True)
def own_files(lab, key, tmp_path, monkeypatch):
    monkeypatch.setenv("GMPLAB_CLUSTER_KEY", str(key))
    monkeypatch.setenv("TMPDIR", str(tmp_path))


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory, key):
    with ExitStack() as stack:
        yield start_scheduler(stack, tmp_path_factory.mktemp("dask"), GMPLAB_CLUSTER_KEY=str(key))


@pytest.fixture
def address(scheduler):
    return scheduler[1]


def security():
    with config.set(tls_settings()):
        return Security()


@pytest.fixture
def client(address):
    with Client(tls_address(address), set_as_default=False, security=security()) as client:
        yield client


@pytest.fixture
def workers(address, client):
    """Starts some, and returns once the scheduler has them."""
    with ExitStack() as stack:

        def start(count, nanny="--no-nanny", **variables):
            present = len(client.nthreads())
            options = [address, "--nthreads", "1", "--host", "127.0.0.1", nanny]
            started = [dask(stack, "worker", *options, **variables) for _ in range(count)]
            wait_until(lambda: len(client.nthreads()) == present + count)
            return started

        wait_until(lambda: not client.nthreads())
        yield start


def listening(process):
    """The addresses on which it and its children listen."""
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    sockets = [each for member in family for each in member.net_connections("inet")]
    return [each.laddr for each in sockets if each.status == psutil.CONN_LISTEN]


def greets(where, context):
    """Whether a server of Dask's begins to talk, as it does to all whom it accepts."""
    with suppress(OSError), socket.create_connection(where, timeout=60) as plain:
        if context is None:
            plain.sendall(b"GET /health HTTP/1.0\r\n\r\n")
            # A TLS alert, which begins with the byte 21, is a refusal.
            return plain.recv(1) not in (b"", bytes([21]))
        with context.wrap_socket(plain) as encrypted:
            return bool(encrypted.recv(1))
    return False


def test_every_port_of_a_cluster_refuses_all_who_lack_its_key(
    scheduler, client, workers, key, tmp_path, monkeypatch
):
    (worker,) = workers(1, "--nanny")
    ports = listening(scheduler[0]) + listening(worker)
    # The scheduler, the nanny and the worker. None has an HTTP server.
    assert [ip for ip, _ in ports] == ["127.0.0.1"] * 3

    def trusting_anyone(own_key=None):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if own_key:
            context.load_cert_chain(own_key)
        return context

    monkeypatch.setenv("GMPLAB_CLUSTER_KEY", "other.pem")
    tls_settings()
    callers = [None, trusting_anyone(), trusting_anyone("other.pem"), trusting_anyone(key)]
    for port in ports:
        assert [greets(port, caller) for caller in callers] == [False, False, False, True]

    # Another user could put a module into a folder that the nanny imports from.
    (first,) = client.run(lambda: sys.path[0], nanny=True).values()
    assert Path(first).parent.parent == tmp_path
    assert Path(first).parent.stat().st_mode & 0o777 == 0o700


def test_the_log_announces_no_dashboard(tmp_path):
    log = tmp_path / "log"
    with ExitStack() as stack, log.open("w") as stderr:
        _, address = start_scheduler(stack, tmp_path, stderr=stderr)
        dask(stack, "worker", address, "--host", "127.0.0.1", stderr=stderr)
        wait_until(lambda: "Registered to:" in log.read_text())
    assert "Scheduler at:" in log.read_text()
    assert "dashboard at:" not in log.read_text()


def test_a_sweep_or_a_worker_with_another_key_is_told_what_to_do(sweep, address, monkeypatch):
    monkeypatch.setenv("GMPLAB_CLUSTER_KEY", "other.pem")
    advice = f"give every host the same key, {Path('other.pem').absolute()}\n"
    assert sweep(SIMULATED, f"--cluster {address}", expect=2).err.endswith(advice)
    with ExitStack() as stack:
        worker = dask(stack, "worker", address, "--host", "127.0.0.1", stderr=subprocess.PIPE)
        assert worker.communicate(timeout=120)[1].decode().endswith(advice)
    assert worker.returncode == 1


def test_a_sweep_does_not_talk_to_a_scheduler_without_tls(sweep, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as server:
        ended = sweep(SIMULATED, f"--cluster tcp://127.0.0.1:{server.getsockname()[1]}", expect=2)
        with server.accept()[0] as connection:
            assert connection.recv(1) == bytes([22])  # A TLS handshake.
    assert "Start the scheduler and its workers with `gmplab dask`" in ended.err


@pytest.mark.parametrize(
    "line",
    [
        "spec",
        "scheduler --host 127.0.0.1 --port 0 --jupyter",
        "scheduler --host 127.0.0.1 --port 0 --protocol ws",
    ],
)
def test_what_would_open_a_cluster_is_refused(lab, line):
    assert re.search("TLS only|unknown Dask command", lab(f"dask {line}", expect=2).err)


def test_the_key_is_made_once_for_its_owner_alone(lab, monkeypatch):
    key = Path("new/key.pem")
    monkeypatch.setenv("GMPLAB_CLUSTER_KEY", str(key))
    assert "version" in lab("dask --version").out
    first = key.read_bytes()
    assert key.stat().st_mode & 0o777 == 0o600
    # As when another host has got there first.
    credentials._create(key)
    assert (list(key.parent.iterdir()), key.read_bytes()) == ([key], first)

    key.chmod(0o640)
    assert "is not yours alone" in lab("dask --version", expect=1).err
    key.chmod(0o600)
    key.write_text("my notes")
    assert "does not hold a cluster's key" in lab("dask --version", expect=1).err
    assert key.read_text() == "my notes"


def test_the_users_own_certificates_are_kept_and_plain_tcp_is_still_refused():
    with config.set({"distributed.comm.tls.ca-file": "mine.pem"}):
        assert (security().tls_ca_file, security().require_encryption) == ("mine.pem", True)


def test_a_run_has_the_same_environment_on_a_worker_as_here(
    lab, sweep, address, workers, monkeypatch
):
    monkeypatch.delenv("GOGC", raising=False)
    workers(1, "--nanny", GOGC="off")
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    Path("show.py").write_text(
        "import json, os\nprint(json.dumps({'metrics': {'wall_ns': 1, 'ops': 1},"
        " 'environment': {'variables': dict(os.environ)}}))"
    )
    study = f"""
        workload = "fib"
        repeats = 1
        axes.policy = ["show"]
        commands.show.run = ["{sys.executable}", "show.py"]
    """
    sweep(study, f"--cluster {address}")
    lab("sweep s.toml --out here")
    there, here = (
        lab(f"export {each} --format jsonl").records[0]["environment"]["variables"]
        for each in ("out", "here")
    )
    assert here["OMP_NUM_THREADS"] == "3"
    assert {name for name, _ in there.items() ^ here.items()} == set()


def test_two_workers_give_a_local_sweeps_records_though_one_is_killed(
    lab, sweep, address, workers, monkeypatch
):
    doomed, _ = workers(2)
    advance = Meter.advance

    def kill_halfway(meter, *run):
        advance(meter, *run)
        if meter.done == 12:
            doomed.kill()
            doomed.wait()

    monkeypatch.setattr(Meter, "advance", kill_halfway)
    assert "Lost the worker" in sweep(SIMULATED, f"--cluster {address}").err
    lab("sweep s.toml --out here")
    there, here = (lab(f"export {each} --format jsonl --all").records for each in ("out", "here"))
    assert len(there) == 24
    for record in there + here:
        del record["environment"]["finished"], record["environment"]["elapsed_s"]
    assert there == here

    # The survivor serves for native points too, and for a mistake that only it can find.
    native = 'workload = "fib"\nrepeats = 2\nset."workload.n" = 5\naxes.policy = ["gmp", "%s"]'
    assert "s.toml:4: unknown preset 'gn'" in sweep(native % "gn", f"--cluster {address}", 2).err
    assert "4 ok (4 new)" in sweep(native % "gm", f"--cluster {address}").out
    assert "(0 new)" in sweep(native % "gm").out


def test_a_worker_with_another_build_is_refused(lab, sweep, address, workers, tmp_path):
    other = tmp_path / "other" / "gmplab-sim"
    other.parent.mkdir()
    other.write_bytes(Path(os.environ["GMPLAB_RUNNERS"], other.name).read_bytes() + b"\0")
    other.chmod(0o755)
    assert "no worker for 0.1 s" in sweep(SIMULATED, f"--cluster {address} --wait 100ms", 1).err
    workers(1, GMPLAB_RUNNERS=str(other.parent))
    assert "and this sweep has build" in sweep(SIMULATED, f"--cluster {address}", expect=2).err
    assert not Path("out").exists()


def test_a_lost_scheduler_ends_a_sweep_with_one_message(lab, tmp_path):
    Path("s.toml").write_text(SIMULATED)
    with ExitStack() as stack:
        scheduler, address = start_scheduler(stack, tmp_path)
        command = [sys.executable, "-m", "gmplab", "sweep", "s.toml", "--out", "out"]
        with subprocess.Popen([*command, "--cluster", address], stderr=subprocess.PIPE) as process:
            assert b"Waiting for a worker" in process.stderr.readline()
            scheduler.kill()
            printed = process.stderr.read().decode()
    assert re.fullmatch("error: lost the Dask scheduler.*\n", printed), printed
    assert process.returncode == 1


@pytest.mark.parametrize("malformed", ["''", "127.0.0.1", "tpc://127.0.0.1:1", "127.0.0.1:87860"])
def test_a_malformed_address_is_refused(sweep, malformed):
    assert "as in tls://HOST:8786" in sweep(SIMULATED, f"--cluster {malformed}", expect=2).err


def test_a_worker_needs_a_whole_address(lab):
    assert "as in tls://HOST:8786" in lab("dask worker 127.0.0.1", expect=2).err


def test_a_native_block_stays_on_one_host_which_makes_one_run_at_a_time():
    a1, a2, b = (
        Worker(name, 8, HostRunners(Host(name[0], ""), None, {})) for name in ("a1", "a2", "b")
    )
    waiting = _BlockByHost([Task(None, seed, seed, None) for seed in (1, 1, 2, 2, 3)])

    def deal(workers, busy=()):
        return [
            (task.block, w.installed.host.name) for task, w in waiting.deal(workers, list(busy))
        ]

    assert deal([a1, a2, b]) == [(1, "a"), (2, "b")]
    assert deal([a1, a2, b], busy=[a1, b]) == []
    assert deal([a1, a2, b], busy=[b]) == [(1, "a")]
    # The rest of block 2 is not for another host.
    assert deal([a1, a2]) == [(3, "a")]
    assert not waiting
