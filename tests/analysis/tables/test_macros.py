"""A study's named ratios, as LaTeX macros."""

import re

import pytest

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.tables.macros import Macros, Quoted

STUDY = 'machine = "big"\naxes.policy = ["gmp", "gm"]\naxes.procs = [1, 4]\n[[ratio]]\n'
GAIN = STUDY + 'name = "Gain"\nof = "gm"\nwhere = { procs = 4 }\n'


def wall(axes, seed):
    return 1000 + (axes["policy"] == "gm") * (axes["procs"] * 300 + seed * 100)


def latex_of(made):
    return Macros([Quoted.of(made.results, x) for x in made.results.study.specs.ratio]).latex()


def macros_of(made):
    return dict(re.findall(r"\\newcommand\{\\(\w+)\}\{(.*)\}", latex_of(made)))


def test_a_ratio_has_a_macro_for_each_thing_that_a_sentence_may_say(make):
    made = make(GAIN + '[looks.gm]\nlabel = "Go 1.0"', wall)
    assert macros_of(made) == {
        "Gain": r"2.50$\times$",
        "GainLow": r"2.30$\times$",
        "GainHigh": r"2.70$\times$",
        "GainPercent": r"150\%",
        "GainVerdict": "higher",
        "GainValue": r"2.50~$\mu$s",
        "GainBaselineValue": r"1.00~$\mu$s",
        "GainSeries": "Go 1.0",
        "GainBaseline": "gmp",
        "GainOrigin": "Simulated: big, 4 Ps",
    }
    assert "Warning" not in latex_of(made)


def test_a_ratio_can_have_another_baseline_and_lie_along_another_axis(make):
    text = STUDY + 'name = "Gain"\nof = 1\nbaseline = 4\nwhere = { policy = "gm" }'
    made = make(text, wall)
    assert macros_of(made)["Gain"] == r"0.640$\times$"
    assert macros_of(made)["GainPercent"] == r"36\%"
    # Native runs of that baseline are then made beside the others.
    assert 4 in made.results.study.baselines["procs"]


@pytest.mark.parametrize(
    ("change", "shown", "warning"),
    [
        ({"flags": ["oversubscribed"]}, r"2.50$\times$$^\dagger$", "is flagged oversubscribed"),
        ({"flags": ["foreign_load"]}, r"2.50$\times$~\textbf{[no verdict]}", "has no verdict"),
        ({"status": "timeout"}, r"\textbf{[missing: timeout]}", "is missing: timeout"),
    ],
)
def test_a_flagged_or_missing_ratio_stays_visibly_so(make, change, shown, warning):
    made = make(GAIN, wall, lambda run: run["policy"] == "gm" and run.update(change))
    assert macros_of(made)["Gain"] == shown
    assert rf"\PackageWarningNoLine{{gmplab}}{{The ratio Gain {warning}" in latex_of(made)


def test_a_ratio_of_tails_from_short_runs_is_flagged_as_they_are(make):
    def serve(run):
        time = run["metrics"]["wall_ns"]
        run["metrics"] |= {"latency_p99_ns": time, "latency_max_ns": time}

    made = make(GAIN + 'y = "latency_p99_ns"', wall, serve)
    assert "The ratio Gain is flagged short runs" in latex_of(made)


def test_an_unclear_ratio_is_a_warning(make):
    made = make(GAIN, lambda axes, seed: 1000 + (axes["policy"] == "gm") * (seed - 3) * 200)
    assert "The ratio Gain is unclear" in latex_of(made)


@pytest.mark.parametrize(
    ("keys", "line", "words"),
    [
        ('name = "p99"\nof = "gm"', 5, "only the letters A to Z"),
        ('name = "A"\nof = "gm"', 4, "must give one procs: 1, 4"),
        ('name = "A"\nof = "gnp"', 6, "did you mean 'gmp'?"),
        ('name = "A"\nof = "gmp"', 6, "'gmp' is the baseline"),
        ('name = "A"\nof = "gm"\nbaseline = 4', 6, "unknown baseline on the axis policy"),
        ('name = "A"\nof = "gm"\ny = ["ops", "wall_ns"]', 7, "one measure"),
        ('name = "A"', 4, "needs the key 'of'"),
        (
            'name = "A"\nof = "gm"\nwhere.procs = 1\n[[ratio]]\nname = "ALow"\nof = "gm"',
            9,
            "the macro ALow",
        ),
    ],
)
def test_a_mistake_is_reported_with_its_line_before_any_run(make, keys, line, words):
    with pytest.raises(BadInputError) as error:
        make(STUDY + keys)
    assert f"s.toml:{line}: " in str(error.value)
    assert words in str(error.value)
