"""Every constant of the intervals that was chosen by simulation, and not derived.

They were chosen on benchmarks/calibration.py, and frozen before benchmarks/outside was run.
"""

# The allowance for shared training rows is this times the folds times W,
TRAINING_SLOPE = 0.6
# where there count as at least this many folds,
FEWEST_FOLDS = 5
# and at most this times A. With more folds than MOST_FOLDS, W says too little, and the cap stands.
TRAINING_CAP = 1.0
MOST_FOLDS = 20
# The slope and the cap with groups, or with a class of under RARE_CLASS rows.
SPARSE_SLOPE = 1.2
SPARSE_CAP = 1.25
RARE_CLASS = 40
# A fold in time is cut into this many stretches, and this times A allows for their likeness.
STRETCHES = 3
TIME_CAP = 0.5
# More folds in time than this, or windows that overlap, are gathered into batches: one for each
# horizon that they span, within these bounds. The variance is then multiplied by the allowance.
MOST_LONE_WINDOWS = 12
FEWEST_BATCHES = 4
MOST_BATCHES = 6
BATCH_ALLOWANCE = 1.25
# The limit on the skewed side lies 1 + SKEW × skewness² times as far out, up to MOST_STRETCH.
SKEW = 5.0
MOST_STRETCH = 3.0
# The floor adds this many disagreements that the sample may lack, and more in folds with a class of
# under RARE_CLASS rows.
UNSEEN_ROWS = 2
RARE_UNSEEN_ROWS = 8
# A class of fewer rows gives a metric of ranks a floor too, and widens a score over folds. Of three
# classes or more, none counts as smaller in the degrees of freedom.
FEW_ROWS = 10
# Shuffled folds with fewer fits than this give no verdict if T is over MOST_LUCK of the variance,
# unless the verdict holds at PLAIN_CONFIDENCE too.
FEWEST_FITS = 10
MOST_LUCK = 0.5
PLAIN_CONFIDENCE = 0.99
# The variance between two runs is at least this share of what their test rows alone would give.
TWO_RUNS = 0.15
# Against another model with several runs, this share of that least variance is enough.
TWO_RUNS_IN_PAIR = 0.15
# The noise that picks a leader again, in standard errors.
SELECTION_NOISE = 0.7
# In the capped t, all repeats add at most this many splits' worth of evidence.
EXTRA_SPLITS = 5
EXTRA_GROUPED_SPLITS = 1
# Of scores by fold from elsewhere, repeats count as at most this many folds: in a difference, and
# in one score's interval.
FOLDS_IN_A_PAIR = 30
FOLDS_IN_A_SCORE = 15
