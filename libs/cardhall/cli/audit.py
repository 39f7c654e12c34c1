"""`cardhall audit`. Every command only reads."""

from cardhall.cli.audit_export import export
from cardhall.cli.audit_ledger import ledger
from cardhall.cli.audit_list import list_hands
from cardhall.cli.audit_replay import replay
from cardhall.cli.audit_shuffles import shuffles
from cardhall.cli.audit_verify import verify
from cardhall.cli.option_groups import with_groups
from cardhall.cli.output import new_app

app = new_app("Verify, export, list and replay hands; check the ledger and the shuffles.")

for command in (verify, export, list_hands, replay, ledger, shuffles):
    app.command(command.__name__.removesuffix("_hands"))(with_groups(command))
