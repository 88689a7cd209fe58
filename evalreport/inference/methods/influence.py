"""The default method, in the words that suit each design: influences summed by independent unit."""

from evalreport.inference.influences import of_batches, of_design, of_units
from evalreport.inference.methods.method import ONE_FIT, Method
from evalreport.results.scores import MethodInfo

_SKEW = "An interval reaches further on the side to which a few extreme values pull the score."
_SANDWICH = "the sandwich variance (Huber, 1967)"

FOLDS = Method(
    "rows",
    MethodInfo(
        title="Rows, training and luck",
        own=True,
        phrase="each test row's influence on the score (Bayle et al., 2020), with evalreport's "
        "own allowances for shared training rows and for variation between fits, which "
        "were set by simulation",
        short_phrase="the rows' influences in the same way",
        description="Measures how much each test row moves the score, in every repeat. To that it "
        "adds an allowance for the same rows having trained the models, and one for luck that "
        "moves a whole fit, such as a seed. The rule is our own, and is checked by simulation. It "
        "describes the training procedure, not one fitted model.",
    ),
    of_design,
)
STRETCHES = Method(
    "rows_in_time",
    MethodInfo(
        title="Stretches of time",
        own=True,
        phrase="evalreport's own approximate variance over three stretches of each test period, "
        "which was set by simulation and takes the periods to be alike",
        description="Rows that are near in time resemble each other, so each test fold is cut into "
        "three stretches, and those are counted. To their spread it adds an allowance for their "
        "likeness, and one for whatever moves a whole fold. It takes the periods to be alike, "
        "which they are not if the data drift.",
        approximate=True,
    ),
    of_design,
)
BATCHES = Method(
    "batches",
    MethodInfo(
        title="Batches of cutoffs",
        own=True,
        phrase="the variance between batches of successive test windows, corrected for any overlap "
        "(Diebold and Mariano, 1995), with an allowance of evalreport's own that was set by "
        "simulation",
        description="Windows that overlap or follow closely share their surprises, so they are "
        "gathered into four to six batches, and those are counted. The spread between batches is "
        "widened by how far their windows overlap. It takes the batches to be alike, which they "
        "are not if the data drift.",
        approximate=True,
    ),
    of_batches,
)
SERIES = Method(
    "series",
    MethodInfo(
        title="Influence of the series",
        own=True,
        phrase=f"{_SANDWICH}, from each series' influence on a difference",
        description="Takes the series for a random draw from many like them, and measures how much "
        "each moves a difference. It describes these test periods, not later ones: a shock that "
        "the series share counts as evidence in each of them. No decision or gate uses it.",
    ),
    of_units,
)
TEST_ROWS = Method(
    "test_rows",
    MethodInfo(
        title="Influence of the test rows",
        own=True,
        phrase=f"{_SANDWICH}, from each test row's influence on the score",
        short_phrase="the rows' influences in the same way",
        description="Measures how much each test row moves a score or a difference, by resampling "
        f"the rows if the metric has no formula for that. {_SKEW}",
    ),
    of_design,
    ONE_FIT,
)
TEST_GROUPS = Method(
    "test_groups",
    MethodInfo(
        title="Influence of groups or periods",
        own=True,
        phrase=f"{_SANDWICH}, from the influence of each group or period of test rows",
        short_phrase="the influences of groups or periods in the same way",
        description="Rows of one group or period resemble each other, so those are counted, not "
        f"rows. It measures how much each moves a score or a difference. {_SKEW}",
    ),
    of_design,
    ONE_FIT,
)
ITEMS = Method(
    "items",
    MethodInfo(
        title="Jackknife of the items",
        own=True,
        phrase="the jackknife (Efron and Stein, 1981) over items or their groups, with any "
        "spread between runs added",
        description="An item's samples are averaged first. Items, or their groups, are then left "
        "out in turn, to see how far a mean or a paired difference moves. The spread between "
        f"runs is added where there are several. {_SKEW}",
    ),
    of_design,
)
