"""A period's figures, for `cardhall audit report`.

period_report   the entry point: reads the figures, then verifies what they came from
hand_figures    sums the hands in the tables' logs
ledger_figures  sums what was issued, and lists operators' adjustments
sections        the report as tables, from which text, CSV and HTML are made
html_page       the report as one self-contained page
charts          bar charts as inline SVG
"""
