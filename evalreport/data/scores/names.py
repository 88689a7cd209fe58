"""What the name of a column suggests: its role, or which way its score is better."""

import re
from collections.abc import Sequence

SAMPLE_NAME = re.compile(
    r"(?i)(sample|epoch|attempt|trial|repeat|repetition|rep|rollout|generation|completion)"
    r"[\W_]?(id|idx|index|no|nr|num|number)?"
)
RUN_NAME = re.compile(r"(?i)(train(ing)?[\W_]?)?(run|seed)[\W_]?(id|idx|index|no|nr|num|number)?")
FOLD_NAME = re.compile(
    r"(?i)((cv|outer|test|k)[\W_]?)?(fold|resample|split)s?[\W_]?(id|idx|index|no|nr|num|number)?"
)
_SHARE = re.compile(
    r"(?i)\b(acc|accuracy|balacc|f1|auc|auroc|auprc|precision|recall|sensitivity|specificity|iou"
    r"|dice)\b"
)
_COST = re.compile(
    r"(?i)\b(cost|price|usd|dollars?|cents|latency|duration|elapsed|seconds|secs|ms|runtime"
    r"|(total|working|response|wall|inference|generation) time|total tokens)\b|^(time|tokens)$"
)
_LOSSES = (
    r"(log ?)?loss(es)?|err|errors?|wer|cer|ter|mae|r?msl?e|s?mape|mase|nll|ppl|perplexity|brier"
    r"|deviance"
)
_LOSS = re.compile(rf"(?i)\b({_LOSSES})\b")
# A loss and no more, as "mean_test_rmse" is, and "delta_rmse" and "error_analysis" are not.
_ONLY_LOSS = re.compile(
    r"(?i)((mean|median|max|root|squared( log)?|absolute|percentage|test|val|validation|cv) )*"
    rf"({_LOSSES})( (rates?|scores?|results|table))?"
)
_NEGATED = re.compile(r"(?i)(?<!false )(?<!true )\bneg(ated)?\b")
_PASS_RATE = re.compile(r"(?i)\b(exact match|em|pass\w*|correct|solved|resolved|success|mc[12])\b")
# Some tools score the harm, and others its absence, under the same name.
_HARM = re.compile(
    r"(?i)\b(toxic(ity)?|hallucinat\w+|harm(ful(ness)?)?|unsafe|bias(ed)?|violations?|refus\w+"
    r"|fail(ed|ures?|s)?|wrong|incorrect|jailbr\w+|attack|asr|distance|regret|rank)\b"
)
_BENEFIT = re.compile(
    r"(?i)\b(scores?|acc|accuracy|pass\w*|correct\w*|success\w*|solved|resolved|match|em|f1|ok"
    r"|rewards?|wins?|ratings?|grades?|marks?|quality|precision|recall|auc|auroc|free|no|not)\b"
)


def words_of(name: str) -> str:
    """A name such as errorRate or error_rate, with spaces between its words."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip()


def is_cost(name: str) -> bool:
    return bool(_COST.search(words_of(name)))


def is_repeat(name: str) -> bool:
    """Whether a column beside the folds is named like the repeats of a cross-validation."""
    return bool(
        SAMPLE_NAME.fullmatch(name)
        or RUN_NAME.fullmatch(name)
        or re.fullmatch(r"(?i)iter(ation)?|replicat(e|ion)|random[\W_]?state", name)
    )


def metric_column(names: Sequence[str]) -> str | None:
    """The column that says which metric each record's score is of, if there is one."""
    pattern = r"(?i)(metric|measure|scoring)([\W_]?name)?"
    return next((name for name in names if re.fullmatch(pattern, name)), None)


def is_loss(name: str) -> bool:
    return bool(_LOSS.search(words_of(name)))


def is_only_loss(name: str) -> bool:
    """Whether a name is that of a loss, with no word that could change its meaning."""
    return bool(_ONLY_LOSS.fullmatch(words_of(name)))


def says_negated(name: str) -> bool:
    """Whether a score is named as scikit-learn names a loss whose sign it has changed."""
    return bool(_NEGATED.search(words_of(name)))


def is_pass_rate(name: str) -> bool:
    """Whether a score is named like a share of which more is better, as "exact_match" is."""
    return (is_share(name) or bool(_PASS_RATE.search(words_of(name)))) and not may_be_lower(name)


def is_share(name: str) -> bool:
    """Whether a score is named like one that cannot exceed 1, or 100%."""
    return bool(_SHARE.search(words_of(name)))


def may_be_lower(name: str) -> bool:
    """Whether lower may be better for a score of this name: a cost, a loss or a harm."""
    return any(kind.search(words_of(name)) for kind in (_COST, _LOSS, _HARM))


def plain_direction(name: str) -> bool | None:
    """Whether higher is better for a score of this name, or None if the name is ambiguous."""
    is_benefit = bool(_BENEFIT.search(words_of(name)))
    return None if is_benefit == may_be_lower(name) or _HARM.search(words_of(name)) else is_benefit
