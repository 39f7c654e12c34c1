"""Queries over what is stored: `hand_queries` for finished hands, `log_queries` for whole logs."""
