from evalreport.core.errors import Refused
from evalreport.inference.choices import check_choice


def refusal(method, metric, scorer):
    """Why a method cannot be used, or None if it can."""
    try:
        check_choice(method, metric, scorer.design)
    except Refused as refused:
        return str(refused)
    return None
