"""Collectors of live posts. `running.COLLECTORS` lists them."""
