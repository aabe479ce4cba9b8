"""Outputs that the user defines by a formula of inputs and other outputs."""
