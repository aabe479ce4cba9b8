"""The shell, a visitor's workspace, background jobs and shared widgets."""
