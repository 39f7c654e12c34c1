"""What several commands use. Each module imports only what it needs, so commands start quickly.

options        options with one meaning everywhere
option_groups  options declared once, as a dataclass
output         exit codes, errors, JSON and progress
process        signals and cores
reaching       whether a gateway answers
source         where `audit` and `keys` read
"""
