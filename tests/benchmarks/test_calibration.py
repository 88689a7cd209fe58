import pytest

from benchmarks.calibration import Rate, main, simulate
from benchmarks.scenarios import SCENARIOS, Scenario


def test_a_design_gives_the_same_figures_alone_as_among_others(capsys):
    main(["grouped hold-out", "--replications", "5"])
    alone = capsys.readouterr().out.splitlines()
    main(["grouped", "time", "--replications", "5"])
    together = capsys.readouterr().out.splitlines()
    assert len(alone) == 4
    assert set(alone) < set(together)


def test_designs_have_distinct_names_since_names_seed_them():
    assert len({scenario.name for scenario in SCENARIOS}) == len(SCENARIOS)


def test_the_benchmark_tells_a_sound_test_from_the_plain_t():
    (tally,) = simulate(Scenario("kfold", "normal", 150, "least squares", ("rmse",)), 100, seed=0)
    assert tally.auto.false_positives.share <= 0.06 < tally.plain_t.false_positives.share
    assert tally.auto.power.share > 0.4
    assert tally.covers_score.share >= 0.93


def test_only_a_miss_beyond_chance_is_marked():
    marked = [Rate(hits, 1000).text(most=0.06) for hits in (10, 65, 90)]
    assert marked == ["1.0", "6.5", "**9.0**"]
    assert Rate(850, 1000).text(least=0.93) == "**85.0**"


def test_an_unknown_design_is_refused_with_the_list(capsys):
    with pytest.raises(SystemExit):
        main(["nothing"])
    assert SCENARIOS[0].name in capsys.readouterr().err
