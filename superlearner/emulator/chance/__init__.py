"""The simulator's own chance, kept apart from the emulator's error, and the samplers that draw both."""
