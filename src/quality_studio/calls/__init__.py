"""One paid call: its budget, pace, retries, journal entry and ledger line."""
