"""Checks too long for the test suite, and the build of the packaged artifacts."""
