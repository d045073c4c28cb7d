"""The parts of run.py. README.md, one directory up, gives the method."""
