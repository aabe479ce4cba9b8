"""Cross-validated stacking: folds, fits, their cache, meta-learners and scores."""
