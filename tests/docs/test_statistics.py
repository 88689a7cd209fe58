import re
from pathlib import Path

from evalreport.stats import tuned

PAGE = Path(__file__).parents[2] / "docs" / "explanation" / "statistics.md"


def test_the_table_of_constants_is_the_codes():
    rows = re.findall(r"^\| `([A-Z_]+)` \| ([\d.]+) \|", PAGE.read_text(encoding="utf-8"), re.M)

    constants = {name: value for name, value in vars(tuned).items() if name.isupper()}
    assert {name: float(value) for name, value in rows} == constants
