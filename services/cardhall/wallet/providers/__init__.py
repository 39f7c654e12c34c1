"""Verifies what outside providers sign. Nothing here touches the database.

app_store        Apple's transactions and notifications
revocation       the OCSP check of Apple's certificates, and its cache
admob            AdMob's reward callbacks
offer_wall       an offer wall's reward callbacks
reward_callback  the parsing that both kinds of reward share
"""
