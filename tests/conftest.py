import json
import os
import shlex
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from gmplab.cli import main
from gmplab.host.disturbance import Disturbance

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Other programs may be using this host, and tests count their runs. Those of retries turn them on.
os.environ["GMPLAB_DISTURBED_RETRIES"] = "0"

# A shell starts a background job with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

TESTS = Path(__file__).parent


@dataclass
class Ended:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """Tests share compiled plugins, and leave the user's own cache alone."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def lab(tmp_path, shared_cache, monkeypatch, capfd):
    """Runs a command line in this process, in an empty folder."""
    runners = os.environ.get("GMPLAB_RUNNERS", TESTS.parent / "build" / "bin")
    monkeypatch.setenv("GMPLAB_RUNNERS", str(Path(runners).absolute()))
    monkeypatch.setenv("XDG_CACHE_HOME", str(shared_cache))
    monkeypatch.setenv("GMPLAB_LOCK_DIR", str(tmp_path / "locks"))
    for name in ("GMPLAB_LAB", "GMPLAB_CACHE_DIR", "GMPLAB_CLUSTER_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)

    def run(line, expect=0):
        monkeypatch.setattr(sys, "argv", ["gmplab", *shlex.split(line)])
        with pytest.raises(SystemExit) as end:
            main()
        ended = Ended(end.value.code, *capfd.readouterr())
        assert ended.status == expect, ended.err
        return ended

    return run


@dataclass
class Fake:
    home: Path

    def events(self):
        log = self.home / "runs.log"
        lines = log.read_text().splitlines() if log.exists() else []
        return [json.loads(line) for line in lines]

    def started(self):
        return [event for event in self.events() if event["event"] == "start"]

    def rebuild(self):
        (self.home / "build").write_text("second")

    def mend(self):
        (self.home / "mended").touch()


@pytest.fixture
def idle_host(monkeypatch):
    """For tests that need a verdict on native runs, whatever else this host is doing."""
    monkeypatch.setattr(Disturbance, "others_seconds", lambda _: 0)


@pytest.fixture
def fake(lab, tmp_path, monkeypatch, idle_host):
    """Puts fake_runner.py in the place of both runners."""
    home = tmp_path / "runners"
    home.mkdir()
    (home / "build").write_text("first")
    command = shlex.join([sys.executable, "-IS", str(TESTS / "fake_runner.py"), str(home)])
    for name in ("gmplab-native", "gmplab-sim"):
        (home / name).write_text(f"#!/bin/sh\nexec {command}\n")
        (home / name).chmod(0o755)
    monkeypatch.setenv("GMPLAB_RUNNERS", str(home))
    runners = Fake(home)
    yield runners
    runners.mend()


@pytest.fixture
def sweep(lab):
    """Writes s.toml and sweeps it into `out`."""

    def run(study, options="", expect=0):
        Path("s.toml").write_bytes(study.encode() if isinstance(study, str) else study)
        return lab(f"sweep s.toml --out out {options}", expect)

    return run
