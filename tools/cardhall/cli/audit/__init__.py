"""`cardhall audit`. Every command only reads.

verify, export, listing, replay, ledger, shuffles    one command each
filters                                              the options that select hands
time_window, player_lookup                           what their times and nicknames mean
"""

from cardhall.cli.audit import export, ledger, listing, replay, shuffles, verify
from cardhall.cli.common.option_groups import with_groups
from cardhall.cli.common.output import new_app

app = new_app("Verify, export, list and replay hands; check the ledger and the shuffles.")

app.command("verify")(with_groups(verify.verify))
app.command("export")(with_groups(export.export))
app.command("list")(with_groups(listing.list_hands))
app.command("replay")(with_groups(replay.replay))
app.command("ledger")(with_groups(ledger.ledger))
app.command("shuffles")(with_groups(shuffles.shuffles))
