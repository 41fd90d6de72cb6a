"""The shortest rule for a sequence of integers, in a small language with a prefix code."""
