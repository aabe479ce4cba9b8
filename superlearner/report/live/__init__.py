"""The live file: one web page in which an emulator predicts, with no server."""
