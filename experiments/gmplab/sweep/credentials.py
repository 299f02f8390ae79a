"""The key by which a cluster's scheduler, workers and sweeps know each other.

All of them hold the same key and its self-signed certificate, and trust that certificate alone.
So whoever can read the one file belongs to the cluster, and nobody else does.
"""

import os
import ssl
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import dask.config
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from distributed.comm.addressing import get_address_host_port

from gmplab_analysis.errors import BadInputError, LabError, explain

from ..host.installation import cache_folder, command_name

_TLS = "distributed.comm.tls"


def tls_settings() -> dict[str, object]:
    """Dask's configuration for mutual TLS, and for no other kind of connection."""
    settings: dict[str, object] = {"distributed.comm.require-encryption": True}
    if not _user_has_own_tls():
        key = str(_key_file())
        settings[f"{_TLS}.ca-file"] = key
        for role in ("client", "scheduler", "worker"):
            settings |= {f"{_TLS}.{role}.cert": key, f"{_TLS}.{role}.key": key}
    return settings


def advice_on_refusal() -> str:
    """For a worker or a sweep that could not connect to its scheduler."""
    start = f"Start the scheduler and its workers with `{command_name()} dask`"
    if _user_has_own_tls():
        return f"{start}, with the same TLS settings in Dask's configuration on every host"
    return f"{start}, and give every host the same key, {_key_path()}"


def tls_address(address: str) -> str:
    """HOST:PORT and tcp://HOST:PORT both mean TLS here."""
    address = address.removeprefix("tcp://")
    return address if "://" in address else f"tls://{address}"


def scheduler_address(what: str, given: str) -> str:
    """Checks an address. Dask starts its own cluster on an empty one, and hangs on a bad one."""
    address = tls_address(given)
    with suppress(ValueError):
        host, port = get_address_host_port(address)
        if address.startswith("tls://") and host and 0 < port < 2**16:
            return address
    raise BadInputError(
        f"{what} is '{given}'; it takes the scheduler's address, as in tls://HOST:8786"
    )


def _user_has_own_tls() -> bool:
    return bool(dask.config.get(f"{_TLS}.ca-file", None))


def _key_path() -> Path:
    return Path(os.environ.get("GMPLAB_CLUSTER_KEY") or cache_folder() / "cluster.pem").absolute()


def _key_file() -> Path:
    """The checked path of the cluster's key, which is created on first use."""
    path = _key_path()
    try:
        if not path.exists():
            _create(path)
        status = path.stat()
        if status.st_uid != os.geteuid() or status.st_mode & 0o077:
            raise LabError(
                f"the cluster's key {path} is not yours alone, and whoever has it can run anything"
                " as you. Delete it to have a new one made, or name another in GMPLAB_CLUSTER_KEY"
            )
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(path)
    except ssl.SSLError:
        raise LabError(f"{path} does not hold a cluster's key and its certificate") from None
    except OSError as error:
        cause = explain(error, "name another file in GMPLAB_CLUSTER_KEY")
        raise LabError(f"cannot use the cluster's key {path}: {cause}") from None
    return path


def _create(path: Path) -> None:
    """The file appears whole, and if several hosts make it at once, they all get the first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Only its owner can read a temporary file, from the moment that it exists.
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
        draft.write(_new_key_and_certificate())
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            path.hardlink_to(draft.name)


def _new_key_and_certificate() -> bytes:
    """Dask's own certificate would expire in a year, and fail on a host whose clock is behind."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "gmplab cluster")])
    certificate = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=datetime(2000, 1, 1, tzinfo=UTC),
        not_valid_after=datetime(9999, 12, 31, tzinfo=UTC),
    ).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private + certificate.public_bytes(pem)
