"""What `tune --dry-run` prints: each search's space, and how many runs there will be."""

from gmplab_analysis.output.terminal import print_table
from gmplab_analysis.values import show_label

from .setup import Setup


def print_spaces(setup: Setup) -> None:
    tuning = setup.tuning
    for name, space in setup.spaces.items():
        rows = []
        for each in space.dimensions:
            owners = [str(policy) for (_, policy), own in space.parameters.items() if each in own]
            values = ", ".join(map(show_label, each.values))
            rows.append([each.key, show_label(each.own), values, ", ".join(owners)])
        print_table(f"The space of {name}", ["setting", space.preset, "values", "policies"], rows)
    each_trial = len(tuning.workloads) * len(tuning.seeds)
    series = {tuning.baseline, tuning.written.base, *setup.spaces}
    print(
        f"Each search has up to {tuning.written.trials:,} trials of {each_trial:,} runs, and one"
        " more for each change that the best makes."
        f" The test has {len(series) * len(tuning.cases) * len(tuning.test_seeds):,} runs."
    )
