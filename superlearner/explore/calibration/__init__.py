"""Which settings fit what was observed: a posterior, and history matching as the cautious alternative."""
