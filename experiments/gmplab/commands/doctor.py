import json
from dataclasses import asdict

from .options import AsJson


def doctor(as_json: AsJson = False) -> None:
    """List what on this host would spoil a native measurement."""
    from ..calibrate.doctor import examine, print_findings
    from ..host.turns import this_host

    host, findings = this_host(), examine()
    if as_json:
        print(json.dumps({"host": asdict(host), "findings": list(map(asdict, findings))}))
    else:
        print_findings(host, findings)
