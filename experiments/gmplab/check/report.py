"""What `check` has found, in plain words."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from textwrap import indent

from gmplab_analysis.values import Json

from .pairwise import Cover


def describe(result: Json, own: Collection[str], *, replayed: bool) -> str:
    """`own` are the policies from plugins. A run that is `replayed` shows its settings too."""
    verdict = "passed" if result["passed"] else "FAILED"
    lines = [f"{result['scheduler']}: {verdict} (simulated: {_runs([result])})"]
    if result["refusal"]:
        lines.append(f"  refused: {result['refusal']}")
    if waits := result["longest_wait_ns"]:
        scenario = max(waits, key=waits.get)
        lines.append(f"  longest wait that ended: {waits[scenario] / 1e6:.3f} ms, in {scenario}")
    for policy, calls in result["hook_calls"].items():
        if policy in own:
            lines.append(f"  calls of the hooks of {policy}: {calls:,}")
    for alike in _grouped(result["findings"]):
        lines += ["", indent(_describe_alike(alike, replayed=replayed), "  ")]
    return "\n".join(lines)


def describe_cover(cover: Cover, results: Sequence[Json]) -> str:
    passed = sum(result["passed"] for result in results)
    lines = [
        f"{passed} of {len(results)} mixes passed; they cover {len(cover.covered):,} pairs"
        f" (simulated: {_runs(results)})"
    ]
    declared = Counter(
        seen
        for result in results
        for seen in {
            (finding["problem"], policy)
            for finding in result["findings"]
            for policy in finding["declared_by"]
        }
    )
    for (problem, policy), count in sorted(declared.items()):
        lines.append(f"  {problem}, by design of {policy}: in {count} of the mixes")
    for pair, reason in cover.refused.items():
        lines.append(f"  refused: {' with '.join(map('='.join, sorted(pair)))}: {reason}")
    return "\n".join(lines)


def _runs(results: Sequence[Json]) -> str:
    def total(parts: Iterable[str], fate: str) -> int:
        return sum(result[part][fate] for result in results for part in parts)

    both = ("progress", "interleavings")
    counts = {
        "progress runs": total(["progress"], "ran"),
        "interleavings": total(["interleavings"], "ran"),
        "skipped": total(both, "skipped"),
        "refused": total(both, "refused"),
    }
    return ", ".join(f"{what} {count:,}" for what, count in counts.items() if count)


def _grouped(findings: Iterable[Json]) -> list[list[Json]]:
    """Groups the findings that differ only in their scenario. Groups that fail come last."""
    groups: dict[tuple[object, ...], list[Json]] = {}
    for finding in findings:
        key = (finding["problem"], bool(finding["waivers"]), *finding["declared_by"])
        groups.setdefault(key, []).append(finding)
    return sorted(groups.values(), key=lambda alike: alike[0]["fails"])


def _describe_alike(alike: Sequence[Json], *, replayed: bool) -> str:
    first = alike[0]
    title = first["problem"]
    if first["declared_by"]:
        title += f", by design of {' and '.join(first['declared_by'])}"
    lines = first["message"].splitlines()
    if len(alike) > 1:
        lines.append(f"scenarios: {_scenarios(alike)}")
    if first["waivers"] and not first["declared_by"]:
        names = " or ".join(f"Waiver::{name}" for name in first["waivers"])
        lines.append(f"If that is meant, a policy's `waivers` should return {names}.")
    if first["output"].strip():
        lines += ["it printed:", indent(first["output"].rstrip(), "  ")]
    if replayed:
        changes = " ".join(f"{key}={value}" for key, value in first["set"].items())
        lines.append(
            f"run: {first['preset']}, {first['procs']} Ps of '{first['machine']}', {changes}"
        )
    lines.append(f"replay: {first['replay']}")
    return f"{'FAIL ' if first['fails'] else ''}{title}:\n" + indent("\n".join(lines), "  ")


def _scenarios(alike: Iterable[Json]) -> str:
    """The scenarios' names in brief, as in hog/{timer,socket}."""
    families: dict[str, list[str]] = {}
    for finding in alike:
        family, _, member = finding["scenario"].partition("/")
        families.setdefault(family, []).append(member)
    return " ".join(
        f"{family}/{members[0] if len(members) == 1 else '{' + ','.join(members) + '}'}"
        for family, members in families.items()
    )
