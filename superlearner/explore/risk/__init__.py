"""How likely a result is, when inputs are uncertain and the simulator may be random."""
