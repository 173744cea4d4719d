"""A write: predict, review, send, verify."""
