"""`alerts`, `show`, `search` and `why`. They read the last run's results and the store, and write nothing."""
