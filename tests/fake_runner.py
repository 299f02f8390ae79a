"""Speaks the runner protocol, and fails in whichever way `workload.fault` asks for.

It notes each run in runs.log, and takes its build's hash from a file, both beside the program.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

HOME = Path(sys.argv[1])
BUILD = (HOME / "build").read_text()
DEFAULTS = {
    "workload.n": 1,
    "workload.load": 0,
    # Odd seeds take longer by this share.
    "workload.noise": 0,
    "workload.fault": "none",
    "workload.note": "",
    "placement": "none",
}
SLOWDOWN = {"gmp": 1, "gm": 3, "global": 2, "numa": 1}


class RefusalError(Exception):
    pass


def resolve(request):
    if request["workload"] not in ("toy", "other"):
        raise RefusalError(f"unknown workload '{request['workload']}'")
    if request["policy"] not in SLOWDOWN:
        raise RefusalError(f"unknown preset '{request['policy']}'")
    for key in request["set"].keys() - DEFAULTS.keys():
        raise RefusalError(f"unknown setting '{key}'")
    settings = DEFAULTS | {"placement": "node" if request["policy"] == "numa" else "none"}
    settings |= request["set"]
    settings["workload.n"] = int(settings["workload.n"])
    if settings["workload.load"] >= 1:
        raise RefusalError("workload.load must be below 1")
    if settings["workload.n"] < 1:
        raise RefusalError("workload.n must be at least 1")
    return {
        **{key: request[key] for key in ("workload", "policy", "machine")},
        "simulated": request["machine"] != "native",
        "procs": request["procs"] or 2,
        "settings": settings,
    }


def log(event, request):
    with (HOME / "runs.log").open("a") as out:
        out.write(json.dumps({"event": event, "pid": os.getpid(), **request}) + "\n")


def misbehave(fault):
    """A fault lasts until a file named `mended` appears."""
    if (HOME / "mended").exists():
        return
    if fault == "crash":
        print("the last words", file=sys.stderr)
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "garbage":
        print("{not json")
        sys.exit(0)
    if fault == "rebuild":
        (HOME / "build").write_text("rebuilt")
    if fault == "stop":
        os.kill(os.getpid(), signal.SIGTERM)
    if fault == "hoard":
        hoard = b"x" * (48 << 20)
        time.sleep(len(hoard) >> 20)
    for _ in range(1200 if fault == "hang" else 0):
        if not (HOME / "mended").exists():
            time.sleep(0.05)


def meet_another_run():
    """Ends well only if a second run starts while this one is still going."""
    for _ in range(1200):
        if (HOME / "runs.log").read_text().count('"start"') >= 2:
            return
        time.sleep(0.05)
    sys.exit(1)


def run(request):
    point = resolve(request)
    fault = point["settings"]["workload.fault"]
    log("start", request)
    misbehave(fault)
    if fault == "meet":
        meet_another_run()
    log("end", request)
    if fault in ("error", "stall"):
        return {"status": fault, "error": {"error": "no room", "stall": "stall: no G ran"}[fault]}
    wall = 1000 * point["settings"]["workload.n"] * SLOWDOWN[point["policy"]] + request["seed"]
    wall += round(wall * point["settings"]["workload.noise"] * (request["seed"] % 2))
    latency = round(1000 * SLOWDOWN[point["policy"]] / (1 - point["settings"]["workload.load"]))
    return point | {
        "schema": 1,
        "status": "wrong_answer" if fault == "wrong" else "ok",
        "seed": request["seed"],
        "result": {"sum": 1},
        "metrics": {
            "wall_ns": wall // point["procs"],
            "cpu_ns": wall,
            "ops": 10,
            "latency_mean_ns": latency,
        },
        "counters": {"steals": 4},
        "flags": [],
        "histograms": {},
        "environment": {"build": BUILD, "cpu": "Toy", "topology": {"nodes": 1}},
    }


def answer(message):
    points = []
    try:
        if message["command"] == "list":
            return {"build": BUILD, "presets": [{"name": name} for name in SLOWDOWN]}
        if message["command"] == "run":
            return run(message)
        for request in message["requests"]:
            points.append(resolve(request))
    except RefusalError as refusal:
        return {"status": "bad_input", "error": str(refusal), "index": len(points)}
    return {"status": "ok", "points": points}


reply = answer(json.load(sys.stdin))
print(json.dumps(reply))
sys.exit({"ok": 0, "bad_input": 2}.get(reply.get("status", "ok"), 1))
