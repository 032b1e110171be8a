import numpy as np
import pytest
from scipy import stats

from avworkbench.lab.experiments.report import Report, write_report
from avworkbench.lab.experiments.results import Results
from avworkbench.lab.experiments.score_tables import Claim, claims_table, score_table
from avworkbench.lab.experiments.settings import GainsSettings
from avworkbench.progress import SILENT

COLUMNS = ("mixture", "level", "condition", "sir_db")


def results_of(scores):
    rows = [
        dict(zip(COLUMNS, (mixture, level, condition, value), strict=True))
        for (condition, level), values in scores.items()
        for mixture, talkers in enumerate(values)
        for value in np.atleast_1d(talkers).tolist()
    ]
    return Results(rows, COLUMNS, "level")


def test_intervals_are_over_mixtures_and_agree_with_scipy():
    ours, theirs = np.random.default_rng(0).normal(size=(2, 9, 2))
    (gap,) = results_of({("a", 0): ours, ("b", 0): theirs}).differences("sir_db", "a", "b")
    interval = stats.ttest_rel(ours.mean(axis=1), theirs.mean(axis=1)).confidence_interval()
    assert (gap.value - gap.reach, gap.value + gap.reach) == pytest.approx(interval)


def test_verdicts_follow_the_intervals():
    base, wobble = np.array([0.0, 30, 60, 90, 20]), np.array([0.1, -0.1, 0.2, -0.1, 0])
    scores = {("b", level): base for level in (-5, 0, 5)}
    scores |= {("a", level): base - level + wobble for level in (-5, 0, 5)}
    claims = [Claim("", "sir_db", "a", "b", unclaimed) for unclaimed in ((), (0, 5), (-5, 5))]
    claims += [Claim("", "stoi", "a", "b"), Claim("", "sir_db", "a", "absent")]
    verdicts = [row[-1].text for row in claims_table(results_of(scores), "", "", claims).rows]
    assert verdicts == ["Holds at −5\xa0dB. Reversed at 5\xa0dB", "Holds", "Undecided"]


def test_names_stay_text(tmp_path):
    name = "=A1 <b>|*x*"
    results = results_of({(name, 0): [1.0, 3.0]})
    report = Report(name, [name], [score_table(results, "sir_db", name, name)])
    page = write_report(report, results, GainsSettings(tmp_path, tmp_path, tmp_path), SILENT)
    assert "<b>" not in page.read_text("utf-8") and "&lt;b&gt;" in page.read_text("utf-8")
    assert r"| =A1 \<b\>\|\*x\* | 2.0 ± 12.7 |" in page.with_suffix(".md").read_text("utf-8")
    assert f'"\'{name}"' in page.with_suffix(".csv").read_text("utf-8")
