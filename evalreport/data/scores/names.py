"""What the name of a column suggests: its role, or which way its score is better."""

import re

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
_LOSS = re.compile(r"(?i)\b(loss|errors?|wer|cer|ter|mae|r?mse|mape|nll|ppl|perplexity|brier)\b")
# Some tools score the harm, and others its absence, under the same name.
_HARM = re.compile(
    r"(?i)\b(toxic(ity)?|hallucinat\w+|harm(ful(ness)?)?|unsafe|bias(ed)?|violations?|refus\w+"
    r"|fail(ed|ures?|s)?|wrong|incorrect|jailbr\w+|attack|asr|distance|regret|rank)\b"
)
_BENEFIT = re.compile(
    r"(?i)\b(scores?|acc|accuracy|pass\w*|correct\w*|success\w*|solved|resolved|match|em|f1|ok"
    r"|rewards?|wins?|ratings?|grades?|marks?|quality|precision|recall|auc|auroc|free|no|not)\b"
)


def _words(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip()


def is_cost(name: str) -> bool:
    return bool(_COST.search(_words(name)))


def is_repeat(name: str) -> bool:
    """Whether a column beside the folds is named like the repeats of a cross-validation."""
    return bool(
        SAMPLE_NAME.fullmatch(name)
        or RUN_NAME.fullmatch(name)
        or re.fullmatch(r"(?i)iter(ation)?|replicat(e|ion)|random[\W_]?state", name)
    )


def is_share(name: str) -> bool:
    """Whether a score is named like one that cannot exceed 1, or 100%."""
    return bool(_SHARE.search(_words(name)))


def may_be_lower(name: str) -> bool:
    """Whether lower may be better for a score of this name: a cost, a loss or a harm."""
    return any(kind.search(_words(name)) for kind in (_COST, _LOSS, _HARM))


def plain_direction(name: str) -> bool | None:
    """Whether higher is better for a score of this name, or None if the name is ambiguous."""
    is_benefit = bool(_BENEFIT.search(_words(name)))
    return None if is_benefit == may_be_lower(name) or _HARM.search(_words(name)) else is_benefit
