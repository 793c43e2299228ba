"""The T-mall contest's files, in both formats."""
