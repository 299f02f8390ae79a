"""The reference page of the policy hooks, written from the public headers.

It shows each type as it is declared, with its comments and without its private members. It relies
on clang-format's layout, and does not parse C++.
"""

import re
from pathlib import Path

_SECTIONS = {
    "Every policy": "policy.hpp",
    "Actions": "actions.hpp",
    "Places": "place.hpp",
    "Queue": "queue.hpp",
    "Steal": "steal.hpp",
    "Spin": "spin.hpp",
    "Handoff": "handoff.hpp",
    "Preempt": "preempt.hpp",
    "Placement": "placement.hpp",
    "Containers": "containers.hpp",
}
_TYPE = re.compile(
    r"""^(///.*\n)* (template.*\n)?
        (class|struct|enum[ ]class)[ ] (alignas\S+[ ])? (?P<name>\w+) .*\{
        (.*\};$ | (?s:.*?)^\};)  # The rest of one line, or all up to an unindented brace.""",
    re.MULTILINE | re.VERBOSE,
)
_OPENING = """\
# Hooks

What a policy can override and what it can see, from the headers in
`runtime/include/gmplab/policy/`. A hook's body is its default, and `= 0` means that it has none.
[Policies](../guides/policies.md#writing-one) is the guide. Do not edit this page, but rewrite it:

    ./lab redraw reference"""


def write_hooks(headers: Path) -> str:
    blocks = [_OPENING]
    for title, name in _SECTIONS.items():
        blocks.append(f"## {title}")
        for found in _TYPE.finditer((headers / name).read_text(encoding="utf-8")):
            blocks += [f"### `{found['name']}`", f"```cpp\n{_public_part(found[0])}\n```"]
    return "\n\n".join(blocks) + "\n"


def _public_part(code: str) -> str:
    code = re.sub(r"\n*^ private:$.*^(?=};)", "\n", code, flags=re.MULTILINE | re.DOTALL)
    # A default that ignores a parameter has the parameter's name in a comment.
    return re.sub(r"/\*(\w+)\*/", r"\1", code)
