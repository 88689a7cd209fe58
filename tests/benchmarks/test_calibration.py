import numpy as np
import pytest

from benchmarks import best_set, false_alarms, settling, suites
from benchmarks.calibration import main, simulate
from benchmarks.judging import Judged, percentage
from benchmarks.outside import __main__ as outside
from benchmarks.outside import tables
from benchmarks.scenarios import SCENARIOS, Scenario


def test_a_design_gives_the_same_figures_alone_as_among_others(capsys):
    main(["grouped hold-out", "--replications", "4"])
    alone = capsys.readouterr().out.partition("## Every")[2].splitlines()
    main(["grouped hold-out", "time folds, 300", "--replications", "4"])
    assert len(alone) == 6
    assert set(alone) < set(capsys.readouterr().out.partition("## Every")[2].splitlines())


def test_designs_have_distinct_names_since_names_seed_them():
    assert len({scenario.name for scenario in SCENARIOS}) == len(SCENARIOS)


def test_the_ideal_interval_has_a_width_of_1_and_a_power_of_80_percent():
    gaps = np.random.default_rng(0).normal(size=(20_000, 1, 1))
    ideal = Judged.of(gaps + np.array([0, -1.96, 1.96, -2.576, 2.576]), np.zeros((20_000, 1)))
    assert np.concatenate([*vars(ideal).values()]) == pytest.approx(
        [0.05, 0.01, 1, 0.8, 0], abs=0.01
    )


def test_the_rule_from_rows_is_sound_where_the_plain_t_is_not_and_sharper_than_the_capped():
    (tally,) = simulate(Scenario("kfold", "normal", 150, "least squares", ("rmse",)), 100, seed=0)
    assert tally.auto.misses.mean() <= 0.07 < tally.plain.misses.mean()
    assert tally.auto.powers.mean() > tally.capped.powers.mean() + 0.1
    assert tally.scores.coverages.mean() >= 0.93


def test_the_best_set_holds_the_best_and_sheds_the_rest():
    outcome = best_set.simulate(("folds", 8, "evenly spread"), 20, seed=0)
    assert (outcome.holds_best, outcome.wrong_winner) == (1, 0)
    assert outcome.size < 5.5


def test_the_adjusted_intervals_of_five_models_far_apart_hold_together():
    assert best_set.simulate(("items", 5, "far apart"), 300, seed=0).intervals_hold >= 0.93


def test_the_selected_score_removes_most_of_a_tied_leaders_luck():
    outcome = best_set.simulate(("items", 10, "tied"), 80, seed=0)
    assert abs(outcome.selected_bias) < 0.5 < 1.2 < outcome.plain_bias
    assert outcome.plain_covers < 0.9 < 0.93 <= outcome.selected_covers


def test_the_outside_tables_judge_each_rule_on_a_design():
    design = ("bates_regr_20", 100)
    outcome = outside.simulate(design, 3, seed=0)
    text = "\n".join(tables.lines({design: outcome}, 3))
    assert all(rule in text for rule, _ in outcome)
    widths = {rule: outcome[rule, ("linear",)].own.widths for rule in ("evalreport", "Corrected t")}
    assert 0.5 < widths["evalreport"] / widths["Corrected t"] < 2


def test_the_rows_that_are_advised_usually_settle_it():
    scenario = Scenario("holdout", "binary", 60, "LDA", ("roc_auc",))
    assert 0.7 < settling.simulate(scenario, 200, seed=0)[1] < 0.9


def test_false_alarms_count_the_warnings_of_whole_studies():
    alike, drifting = (false_alarms.Design('time = "unit"', memory=each) for each in (0, 0.99))
    assert false_alarms.simulate(alike, 3, seed=0)["shift"] == 0
    assert false_alarms.simulate(drifting, 3, seed=0)["shift"] == 1


def test_only_a_miss_beyond_chance_is_marked():
    assert [percentage(share, 1000, most=0.06) for share in (0.01, 0.065, 0.09)] == [
        "1.0",
        "6.5",
        "**9.0**",
    ]
    assert percentage(0.85, 1000, least=0.93) == "**85.0**"


def test_an_unknown_design_is_refused_with_the_list(capsys):
    with pytest.raises(SystemExit):
        main(["nothing"])
    assert SCENARIOS[0].name in capsys.readouterr().err


def test_a_suite_of_shared_items_is_sound_where_counting_them_apart_is_not():
    judged = suites.simulate(suites.OfItems("shared", (60,) * 4, shared=4), 80, seed=0)
    assert judged.misses[0] <= 0.1 < 0.15 < judged.misses[3]
    assert (
        "| suite of 4, shared |"
        in [*suites.table([(suites.OfItems("shared", (60,) * 4), judged)], 80)][-1]
    )
