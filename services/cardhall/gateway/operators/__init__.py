"""Support for the stack's operators.

operator_log  the append-only audit log of operators' calls
charts        the PromQL of the main charts
"""
