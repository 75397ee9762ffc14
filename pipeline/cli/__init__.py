"""The command line: the flags, and a module for each command."""
