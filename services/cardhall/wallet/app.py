"""Wires the wallet service."""

from functools import partial

import structlog

from cardhall.runtime.app import App, Env
from cardhall.runtime.db.migrations import migrate
from cardhall.runtime.events.fact_follower import FOLLOWER_SCHEMA, FactFollower
from cardhall.runtime.events.outbox import OUTBOX_SCHEMA, Outbox
from cardhall.wallet.handlers.admin import WalletAdminService
from cardhall.wallet.handlers.callbacks import Callbacks
from cardhall.wallet.handlers.escrow import EscrowService
from cardhall.wallet.handlers.ledger import LedgerService
from cardhall.wallet.handlers.store import StoreService
from cardhall.wallet.handlers.wallet import WalletService
from cardhall.wallet.ledger.ledger import Ledger
from cardhall.wallet.ledger.settlement import apply_facts
from cardhall.wallet.ledger.wallets import Wallets
from cardhall.wallet.metrics import Metrics
from cardhall.wallet.providers.app_store import AppStoreVerifier
from cardhall.wallet.schema import SCHEMA
from cardhall.wallet.settings import Settings
from cardhall.wallet.store.purchases import Purchases
from cardhall.wallet.store.rewards import Rewards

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
        WalletService(env, wallets),
        EscrowService(env, ledger, wallets),
        StoreService(env.db, settings, ledger, wallets, apple, purchases, rewards),
        Callbacks(env, settings.ads, apple, purchases, rewards),
        LedgerService(env.db),
        WalletAdminService(env.db, settings, ledger, wallets, follower),
    )
    return App(server, jobs=[*follower.jobs, outbox.relay, Metrics(env).keep_fresh])
