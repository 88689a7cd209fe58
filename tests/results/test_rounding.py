import pytest

from evalreport.results.rounding import with_interval


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((0.8412, 0.7531, 0.9114), "0.84 (0.75 to 0.91)"),
        ((0.99123, 0.98871, 0.99312), "0.9912 (0.9887 to 0.9931)"),
        ((3012.4, 2500.2, 3650.9), "3,012 (2,500 to 3,651)"),
        ((-0.001, -0.2, 0.2), "0.00 (−0.20 to 0.20)"),
        ((3445510910.4, 0, 21900088469.5), "3,400,000,000 (0 to 21,900,000,000)"),
        ((1000012.3, 1000001.2, 1000023.4), "1,000,012 (1,000,001 to 1,000,023)"),
        ((999999, None, None), "999,999"),
        ((1438998479, None, None), "1,440,000,000"),
        ((0.123456, None, None), "0.123"),
    ],
)
def test_a_number_is_rounded_to_what_its_interval_supports(numbers, text):
    assert with_interval(*numbers) == text
