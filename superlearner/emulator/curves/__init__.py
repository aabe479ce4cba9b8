"""A super learner of curves: the ways to represent them, which are cross-validated and blended too."""
