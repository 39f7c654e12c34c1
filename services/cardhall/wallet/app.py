"""Wires the wallet service."""

from functools import partial

import structlog

from cardhall.runtime.app import App, Env
from cardhall.runtime.facts import FOLLOWER_SCHEMA, FactFollower
from cardhall.runtime.migrations import migrate
from cardhall.runtime.outbox import OUTBOX_SCHEMA, Outbox
from cardhall.wallet.admin import Admin
from cardhall.wallet.app_store import AppStoreVerifier
from cardhall.wallet.audit import LedgerAudit
from cardhall.wallet.callbacks import Callbacks
from cardhall.wallet.cashier import Cashier
from cardhall.wallet.escrow import Escrow
from cardhall.wallet.gauges import Gauges
from cardhall.wallet.ledger import Ledger
from cardhall.wallet.purchases import Purchases
from cardhall.wallet.rewards import Rewards
from cardhall.wallet.schema import SCHEMA
from cardhall.wallet.settings import Settings
from cardhall.wallet.settlement import apply_facts
from cardhall.wallet.store import Store
from cardhall.wallet.wallets import Wallets

__all__ = ["Settings", "build"]

log = structlog.get_logger()


async def build(env: Env, settings: Settings) -> App:
    await migrate(env.db, SCHEMA, OUTBOX_SCHEMA, FOLLOWER_SCHEMA)
    outbox = Outbox(env)
    ledger = Ledger(env.world, outbox)
    wallets = Wallets(env, settings, ledger)
    follower = FactFollower(env, partial(apply_facts, ledger))
    apple = AppStoreVerifier(settings.app_store, env.world)
    purchases = Purchases(settings, ledger)
    rewards = Rewards(env, settings.ads, ledger)
    if settings.test_store:
        log.info("the test store is on: coins cost nothing")
    server = env.inner_server(
        Cashier(env, wallets),
        Escrow(env, ledger, wallets),
        Store(env.db, settings, ledger, wallets, apple, purchases, rewards),
        Callbacks(env, settings.ads, apple, purchases, rewards),
        LedgerAudit(env.db),
        Admin(env.db, settings, ledger, wallets, follower),
    )
    return App(server, jobs=[*follower.jobs, outbox.relay, Gauges(env).keep_fresh])
