"""One student's files, read within stated limits. Runs none of them."""
