"""Questions put to an emulator. Every function returns data, which `charts` draws."""
