"""Results that are a curve for each run, in whichever form a table holds them."""
