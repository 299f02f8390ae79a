"""What on this host would spoil a native measurement, and what to do about it. Changes nothing."""

import os
import re
import textwrap
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gmplab_analysis.values import Json

from ..host.disturbance import Disturbance
from ..host.installation import NATIVE
from ..host.turns import Host, governors, is_sweeping
from ..runners.client import Request, Runners

_WATCH_SECONDS = 0.5
_CPU = "sys/devices/system/cpu"
_FAST_CLOCKS = ("tsc", "arch_sys_counter", "kvm-clock", "hyperv_clocksource_tsc_page")


@dataclass(frozen=True)
class Finding:
    topic: str
    fine: bool
    found: str
    # What it would do to a measurement, and the remedy. It is shown unless all is fine.
    advice: str


def examine() -> list[Finding]:
    load = list(_other_programs())
    record = Runners([NATIVE]).run_or_raise(Request("fib", procs=1, settings={"workload.n": 2}))
    return [*load, *as_a_run_sees(record["environment"]), *as_the_kernel_says(Path("/"))]


def _other_programs() -> Iterator[Finding]:
    disturbance = Disturbance()
    time.sleep(_WATCH_SECONDS)
    others, disturbed = disturbance.verdict()
    yield Finding(
        "other programs",
        not disturbed,
        f"{others:.2f} CPUs busy",
        "They take CPUs from the Ps, and runs get the flag foreign_load. Stop them.",
    )
    sweeping = is_sweeping()
    yield Finding(
        "other sweeps",
        not sweeping,
        "one is running" if sweeping else "none",
        "Runs take turns with it, so yours will wait. Let it finish first.",
    )
    steering = sorted(name for name in os.environ if re.fullmatch("GOMAXPROCS|LD_PRELOAD", name))
    yield Finding(
        "variables",
        not steering,
        ", ".join(steering) or "no GOMAXPROCS or LD_PRELOAD",
        "One sets the default number of Ps, and the other can replace malloc. Unset them.",
    )


def as_a_run_sees(environment: Json) -> Iterator[Finding]:
    flags, topology = environment["flags"], environment["topology"]
    yield Finding(
        "build",
        bool(re.search(r"-O[23]\b", flags)) and "-fsanitize" not in flags,
        flags,
        "An unoptimised or sanitized build is several times slower. Use a Release build.",
    )
    yield Finding(
        "CPUs",
        topology["cpus"] >= 4,
        f"{topology['cpus']} allowed",
        "Sysmon and load generators share CPUs with the Ps, and there is little scaling to see.",
    )
    yield Finding(
        "SMT",
        topology["cpus"] == topology["cores"],
        f"{topology['cpus']} CPUs on {topology['cores']} cores",
        "Ps on sibling CPUs slow each other. Keep procs within the cores, or set `cpus`.",
    )
    yield Finding(
        "CPU quota",
        environment["cpu_quota"] == "none",
        environment["cpu_quota"],
        "A throttled run stalls for milliseconds. Confine the container by a cpuset instead.",
    )
    yield Finding(
        "stack guards",
        environment["stack_guard"] == "region",
        environment["stack_guard"],
        "Before Linux 6.13 each guard is a mapping, which makes fresh stacks dearer.",
    )


def as_the_kernel_says(root: Path) -> Iterator[Finding]:
    """Findings from /proc and /sys. One that this kernel does not report is left out."""

    def read(pattern: str) -> set[str]:
        return {path.read_text().strip() for path in root.glob(pattern)}

    virtual = any(re.search(r"\bhypervisor\b", text) for text in read("proc/cpuinfo"))
    yield Finding(
        "hypervisor",
        not virtual,
        "a virtual machine" if virtual else "none seen",
        "Waking a thread costs several times more, and other guests add noise. Prefer bare metal.",
    )
    if names := governors(root):
        yield Finding(
            "governor",
            names == ["performance"],
            ", ".join(names),
            "A policy that spins keeps the clock up. Run: cpupower frequency-set -g performance",
        )
    for name, off in (("cpufreq/boost", "0"), ("intel_pstate/no_turbo", "1")):
        for state in read(f"{_CPU}/{name}"):
            yield Finding(
                "turbo",
                state == off,
                "off" if state == off else "on",
                f"Few Ps run faster than many, which bends scaling. Write {off} to /{_CPU}/{name}.",
            )
    if sizes := read(f"{_CPU}/cpu[0-9]*/cpu_capacity") | read("sys/devices/cpu_atom/cpus"):
        alike = len(sizes) == 1 and not read("sys/devices/cpu_atom/cpus")
        yield Finding(
            "cores",
            alike,
            "all alike" if alike else "of several kinds",
            "A time depends on which kind a P lands on. Set `cpus` to cores of one kind.",
        )
    for source in read("sys/devices/system/clocksource/clocksource0/current_clocksource"):
        yield Finding(
            "clock",
            source in _FAST_CLOCKS,
            source,
            "Reading it is slow, and the scheduler reads it often. Boot with clocksource=tsc.",
        )
    for modes in read("sys/kernel/mm/transparent_hugepage/enabled"):
        yield Finding(
            "huge pages",
            "[always]" not in modes,
            modes.partition("[")[2].partition("]")[0],
            "They inflate the heap's memory figures, and compaction adds pauses. Choose madvise.",
        )
    for state in read("proc/sys/kernel/numa_balancing"):
        yield Finding(
            "NUMA balancing",
            state == "0",
            "off" if state == "0" else "on",
            "The kernel moves pages and threads during a run. Run: sysctl kernel.numa_balancing=0",
        )
    if states := read("sys/class/power_supply/BAT*/status"):
        yield Finding(
            "power",
            "Discharging" not in states,
            "on battery" if "Discharging" in states else "plugged in",
            "The CPU is held back to save power. Plug it in.",
        )


def print_findings(host: Host, findings: Sequence[Finding]) -> None:
    print(f"{host.name}: {host.kind}\n")
    width = max(len(finding.topic) for finding in findings)
    for finding in sorted(findings, key=lambda finding: finding.fine):
        print(f"{'ok' if finding.fine else 'WARN':4}  {finding.topic:{width}}  {finding.found}")
        if not finding.fine:
            indent = " " * (width + 8)
            print(
                textwrap.fill(finding.advice, 100, initial_indent=indent, subsequent_indent=indent)
            )
    warnings = sum(not finding.fine for finding in findings)
    print(f"\nWarnings: {warnings} of {len(findings)} checks. None bears on simulated results.")
