"""The wallet service: a double-entry ledger of chips, coins and items, and the store.

The ledger
    accounts     names of accounts and assets
    ledger       the one place where value moves
    records      reads transfers and balances back
    audit        serves them to auditors
Players
    wallets      opens a wallet and says what is in it
    history      transfers as one player sees them
    answers      gives a retried request its first answer
    cashier      balance, history and the daily claim
    admin        what operators do
Tables
    escrow       holds and refunds offers
    settlement   turns the tables' facts into transfers
The store
    store        the catalogue, and buying
    coins        coins and debt
    purchases    App Store purchases and refunds; `app_store` checks Apple's signatures
    rewards      coins from ads; `admob` and `offer_wall` check their signatures
    callbacks    takes what providers' servers send

`app` wires them from `settings`, over the tables in `schema`. `gauges` feeds Prometheus.
"""
