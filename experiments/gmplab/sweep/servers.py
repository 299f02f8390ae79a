"""Starts Dask's scheduler or worker so that it serves only those who have the cluster's key.

Dask's own commands do the work. Left alone, they would let others in by three ways:

- They talk plain TCP, on which anybody can submit code.
- Each runs an HTTP server without authentication, even with --no-dashboard.
- A worker's nanny imports modules from /tmp/dask-scratch-space, which another user can make.
"""

# mypy: allow-untyped-calls

import logging
import tempfile
from collections.abc import Sequence
from typing import Any

import click
import dask.cli
import dask.config
from distributed.cli import dask_scheduler, dask_worker
from distributed.comm.core import FatalCommClosedError

from gmplab_analysis.errors import BadInputError, LabError, unknown

from ..host.installation import command_name
from .credentials import advice_on_refusal, scheduler_address, tls_address, tls_settings

_SERVERS = {"scheduler": dask_scheduler.main, "worker": dask_worker.main}
# These open no port. `dask ssh` and `dask spec` would start servers that are open to all.
_HARMLESS = ("--version", "config", "info")

# Dask announces its dashboard even though `dask_setup` stops it.
for _name in _SERVERS:
    logging.getLogger(f"distributed.{_name}").addFilter(
        lambda line: "dashboard at:" not in line.getMessage()
    )


def run_dask(name: str, arguments: Sequence[str]) -> None:
    if name not in (*_SERVERS, *_HARMLESS):
        raise BadInputError(unknown("Dask command", name, [*_SERVERS, *_HARMLESS]))
    # Also for --version, so that the key exists before a clone is copied to other hosts.
    settings, advice = tls_settings(), advice_on_refusal()
    if name in _HARMLESS:
        dask.cli.cli([name, *arguments], prog_name=f"{command_name()} dask")
        return
    with tempfile.TemporaryDirectory(prefix="gmplab-dask-") as scratch:
        settings |= {"temporary-directory": scratch, f"distributed.{name}.http.routes": []}
        try:
            with dask.config.set(settings):
                _closed_server(name)(arguments, prog_name=f"{command_name()} dask {name}")
        except RuntimeError as error:
            if not isinstance(error.__cause__, FatalCommClosedError):
                raise
            raise LabError(f"the scheduler does not have this worker's key. {advice}") from None


def _closed_server(name: str) -> click.Command:
    """Dask's command, with its options, of which those that would open it are overruled."""
    original = _SERVERS[name]

    def start(**options: Any) -> None:
        # For Jupyter, Dask listens on plain TCP even where encryption is required.
        if options.get("jupyter") or options["protocol"] not in (None, "tcp", "tls"):
            raise BadInputError("a cluster talks TLS only; leave out --jupyter and --protocol")
        if given := options.get("scheduler"):
            options["scheduler"] = scheduler_address("the worker's argument", given)
        for key in ("listen_address", "contact_address"):
            if options.get(key):
                options[key] = tls_address(options[key])
        preloads = options["preload"] or dask.config.get(f"distributed.{name}.preload")
        options |= {
            "protocol": "tls",
            "dashboard": False,
            "dashboard_address": "127.0.0.1:0",
            "preload": (*preloads, __name__),
        }
        click.get_current_context().invoke(original, **options)

    return click.Command(
        name, original.context_settings, start, original.params, help=original.help
    )


def dask_setup(server: Any) -> None:
    """Dask calls this as a scheduler or a worker starts, since this module is preloaded.

    No option keeps the HTTP server from starting. So it starts on loopback and without pages,
    and is stopped here, because the other users of a host can reach loopback.
    """
    server.http_server.stop()
