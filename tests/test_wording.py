import pytest

from superlearner.wording import estimate_text, number


@pytest.mark.parametrize(
    ("estimate", "texts"),
    [
        ((0.9226, 0.8771, 0.9681), ("0.92", "0.88 to 0.97")),
        ((12345.6, 11800.2, 12890.9), ("12,300", "11,800 to 12,900")),
        ((3608, 0, 4439), ("3,600", "0 to 4,400")),
        ((1.00021, 1.00018, 1.00024), ("1.00021", "1.00018 to 1.00024")),
        ((1.807e-10, 1.791e-10, 1.823e-10), ("1.81e-10", "1.79e-10 to 1.82e-10")),
    ],
)
def test_an_estimate_has_no_digit_that_its_interval_does_not_support(estimate, texts):
    assert estimate_text(*estimate) == texts


def test_a_number_that_rounds_up_gets_no_exponent():
    assert (number(9999.7), number(99.7, 2), number(99.4, 2)) == ("10,000", "100", "99")
