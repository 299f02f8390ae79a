"""On a shared machine a command works, or names the cause and the remedy.

No test fills the real memory: the kernel's files about it are replaced by small ones.
"""

import errno
import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gmplab.host import memory, processes
from gmplab.host.memory import Room, rooms
from gmplab.host.turns import is_sweeping, turn_on_host
from gmplab.sweep import task
from gmplab_analysis.errors import message_for

MIB, GIB = 1 << 20, 1 << 30
SIMULATED = 'workload = "toy"\nrepeats = 2\nmachine = "big"\n'
HOARD = 'set."workload.fault" = "hoard"'


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    """Writes files in the place of /proc and /sys. The host has 20 of its 24 GiB free."""
    monkeypatch.setattr(memory, "_ROOT", tmp_path / "root")

    def write(folder, files):
        (tmp_path / "root" / folder).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (tmp_path / "root" / folder / name).write_text(f"{content}\n")

    write("proc", {"meminfo": f"MemTotal: {24 << 20} kB\nMemAvailable: {20 << 20} kB"})
    return write


def version_1(limit, used, cached=0):
    stat = f"inactive_file 7\ntotal_inactive_file {cached}"
    return {"memory.limit_in_bytes": limit, "memory.usage_in_bytes": used, "memory.stat": stat}


def version_2(limit, used, cached=0, high="max"):
    stat = f"anon 7\nactive_file {cached}"
    return {"memory.max": limit, "memory.high": high, "memory.current": used, "memory.stat": stat}


@pytest.mark.parametrize(
    ("line", "mount", "files", "unlimited"),
    [
        ("4:cpu,memory:/job/step\n0::/", "sys/fs/cgroup/memory", version_1, 2**63 - 4096),
        ("0::/job/step", "sys/fs/cgroup", version_2, "max"),
    ],
)
def test_the_limit_of_a_cgroup_above_counts_and_its_file_cache_is_free(
    kernel, line, mount, files, unlimited
):
    host = Room("this host", 24 * GIB, 20 * GIB)
    assert rooms() == [host]
    kernel("proc/self", {"cgroup": line})
    kernel(f"{mount}/job/step", files(unlimited, GIB))
    kernel(f"{mount}/job", files(8 * GIB, 7 * GIB, cached=2 * GIB))
    assert rooms() == [host, Room("the cgroup /job", 8 * GIB, 3 * GIB)]


def test_a_container_finds_its_cgroup_at_the_top_of_the_mount(kernel):
    kernel("proc/self", {"cgroup": "0::/docker/1f"})
    kernel("sys/fs/cgroup", version_2(4 * GIB, GIB, high=2 * GIB))
    assert rooms()[1:] == [Room("the cgroup /", 2 * GIB, GIB)]


@pytest.mark.parametrize(
    ("free", "used", "stops"), [(2000, 18000, False), (999, 18000, True), (500, 10, False)]
)
def test_a_run_may_have_all_but_a_twentieth_and_a_small_one_always_fits(free, used, stops):
    assert Room("", 20_000, free).is_outgrown_by(used) == stops


@pytest.fixture
def nearly_full(kernel):
    """The fake runner fits into what is left, but its hoard does not."""
    kernel("proc/self", {"cgroup": "0::/job"})
    kernel("sys/fs/cgroup/job", version_2(GIB, GIB - 40 * MIB))


def test_run_stops_before_its_cgroup_is_full_and_gives_the_remedy(fake, lab, nearly_full):
    lab("run toy")
    ended = lab("run toy --set workload.fault=hoard --json", expect=1)
    assert ended.records[0]["status"] == "out_of_memory"
    assert "the cgroup /job had 40.0 MiB of 1.00 GiB left. Make the workload smaller" in ended.err


def test_compare_and_a_study_with_a_larger_cap_stop_too(fake, lab, sweep, nearly_full):
    line = "compare toy --policy gmp,gm --repeats 1 --set workload.fault=hoard"
    assert lab(line, expect=1).out.count("1 out_of_memory") == 2
    assert "2 out_of_memory" in sweep(f'{SIMULATED}memory = "64GiB"\n{HOARD}', expect=1).out


def test_a_simulated_run_that_was_short_of_memory_is_repeated_alone(
    fake, sweep, nearly_full, monkeypatch
):
    turns = []

    def take_turn(*, alone):
        turns.append(alone)
        if alone:
            fake.mend()
        return turn_on_host(alone=alone)

    monkeypatch.setattr(task, "turn_on_host", take_turn)
    assert "2 ok" in sweep(SIMULATED + HOARD, "--jobs 1").out
    assert turns == [False, True, False]


def test_reserved_address_space_does_not_count_but_touched_memory_does(lab, monkeypatch):
    used, resident_bytes = [0], processes._resident_bytes

    def measure(pid):
        used[0] = resident_bytes(pid)
        return used[0]

    monkeypatch.setattr(processes, "_resident_bytes", measure)
    monkeypatch.setattr(processes, "rooms", lambda: [Room("it", GIB, max(200 * MIB - used[0], 0))])
    lab("run park --set workload.tasks=10000")
    assert "memory ran out" in lab("run gc --set workload.live=512MiB", expect=1).err


def test_with_memory_to_spare_a_run_is_looked_at_only_as_it_starts(monkeypatch):
    looks = []
    monkeypatch.setattr(processes, "usable_cpus", lambda: 1)
    monkeypatch.setattr(processes, "rooms", lambda: looks.append(1) or [Room("", 2**50, 2**50)])
    command = ["sh", "-c", "read _; sleep 0.1; cat /proc/$$/oom_score_adj"]
    ended = processes.run_process(command, "\n", Path(), processes.Limits(), {})
    assert (looks, ended.stdout) == ([1], "1000\n")


def as_plain_user(*command):
    """Root has no limits, so its child becomes a user who can read everything and owns nothing."""
    may_read = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    user = ["setpriv", "--reuid=54321", "--regid=54321", "--clear-groups", *may_read]
    command = [*(user if os.geteuid() == 0 else []), *command]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("most", [1, 2, 3, 5, 7])
def test_a_limit_on_processes_is_named(fake, tmp_path, most):
    for folder in (tmp_path, fake.home):
        folder.chmod(0o777)
    Path("s.toml").write_text(SIMULATED)
    sweep = [sys.executable, "-m", "gmplab", "sweep", "s.toml", "--out", "out", "--jobs", "2"]
    done = as_plain_user("prlimit", f"--nproc={most}", *sweep)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert "`ulimit -u`" in done.stderr


def test_a_read_only_home_is_named_with_a_remedy_for_plugins(lab, tmp_path, monkeypatch):
    tmp_path.chmod(0o777)
    (tmp_path / "home").mkdir(mode=0o555)
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    Path("mine.cpp").write_text("#error it got this far")
    command = [sys.executable, "-m", "gmplab", "run", "fib", "--plugin", "mine.cpp"]
    assert as_plain_user(*command).stderr == (
        f"error: cannot build plugins in {tmp_path}/home/.cache/gmplab/plugins: Permission denied;"
        " name another folder for the cache in GMPLAB_CACHE_DIR\n"
    )
    monkeypatch.setenv("GMPLAB_CACHE_DIR", str(tmp_path / "elsewhere"))
    assert "it got this far" in as_plain_user(*command).stderr


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (OSError(errno.EMFILE, "Too many open files"), "Too many open files; raise `ulimit -n`"),
        (OSError(errno.EDQUOT, "Over quota", "out/a.pdf"), "out/a.pdf: Over quota; make room"),
        (OSError(errno.ENOSYS, "Not implemented"), "that has file locks"),
        (MemoryError(), "out of memory; raise `ulimit -v`"),
    ],
)
def test_an_error_of_the_system_comes_with_a_remedy(error, words):
    assert words in message_for(error)


def test_a_bug_keeps_its_traceback():
    assert message_for(RuntimeError("a bug")) is None


def test_the_hosts_lock_works_on_nfs(lab, monkeypatch):
    # Linux's NFS client turns flock into a lock on all of the file's bytes, as lockf takes.
    monkeypatch.setattr(fcntl, "flock", fcntl.lockf)
    for alone in (True, False):
        with turn_on_host(alone=alone):
            pass
    assert not is_sweeping()


@pytest.mark.parametrize("read_only", [False, True])
def test_another_user_shares_the_hosts_lock(lab, read_only):
    ask = "from gmplab.host.turns import is_sweeping; print(is_sweeping())"
    with turn_on_host(alone=True):
        lock = Path("locks/gmplab-host.lock")
        assert lock.stat().st_mode & 0o777 == 0o666
        if read_only:
            lock.chmod(0o444)
        assert as_plain_user(sys.executable, "-c", ask).stdout == "True\n"


def test_a_lock_folder_without_file_locks_is_named(fake, sweep, monkeypatch):
    def flock(file, mode):
        if isinstance(file, int) and "/locks/" in str(Path(f"/proc/self/fd/{file}").readlink()):
            raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", flock)
    message = sweep(SIMULATED, expect=1).err
    assert "locks: No locks available; name another folder, on a local disk" in message


@pytest.mark.parametrize(
    ("status", "words"), [(1, "waiting for another ./lab"), (71, "has no file locks. Name a")]
)
def test_lab_tells_a_taken_lock_from_a_file_system_without_locks(tmp_path, status, words):
    shutil.copy(Path(__file__).parents[3] / "lab", tmp_path)
    (tmp_path / "flock").write_text(f"#!/bin/sh\nexit {status}\n")
    (tmp_path / "flock").chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "GMPLAB_TOOLCHAIN": "system"}
    done = subprocess.run([tmp_path / "lab", "build"], env=variables, capture_output=True)
    assert done.returncode == 1
    (line,) = done.stderr.decode().splitlines()
    assert words in line


@pytest.mark.parametrize(("fault", "line"), [("error", "no room"), ("stall", "stall: no G ran")])
def test_a_failed_run_says_its_status_once(fake, lab, fault, line):
    assert lab(f"run toy --set workload.fault={fault}", expect=1).err == f"error: {line}\n"
