"""The ledger, for a terminal and for a referee."""
