"""Takes what providers' servers send. Nothing in it counts until its signature is checked."""

from collections.abc import Awaitable
from typing import TypeAlias

from prometheus_client import Counter

from cardhall.api.wallet.v1 import store_pb2 as pb
from cardhall.api.wallet.v1.store_pb2 import CallbackOutcome
from cardhall.api.wallet.v1.store_rpc import CallbackHandlers
from cardhall.refusals import Reason, Refused
from cardhall.runtime.app import Env
from cardhall.runtime.rpc import Caller
from cardhall.wallet.providers.admob import AdMob
from cardhall.wallet.providers.app_store import AppStoreVerifier
from cardhall.wallet.providers.offer_wall import SECRET_NAME, offer_wall_reward
from cardhall.wallet.settings import Ads
from cardhall.wallet.store.purchases import Purchases
from cardhall.wallet.store.rewards import Rewards

Outcome: TypeAlias = CallbackOutcome.ValueType


class Callbacks(CallbackHandlers):
    def __init__(
        self, env: Env, ads: Ads, apple: AppStoreVerifier, purchases: Purchases, rewards: Rewards
    ) -> None:
        self._db = env.db
        self._apple = apple
        self._purchases = purchases
        self._rewards = rewards
        self._admob = AdMob(ads.rewarded) if ads.rewarded else None
        self._offer_wall_secret = env.secrets.get(SECRET_NAME) if ads.offer_wall else ""
        self._outcomes = Counter(
            "cardhall_callbacks",
            "Genuine callbacks from providers.",
            ["provider", "outcome"],
            registry=env.metrics,
        )

    async def receive_app_store_notification(
        self, request: pb.ReceiveAppStoreNotificationRequest, caller: Caller
    ) -> pb.ReceiveAppStoreNotificationResponse:
        outcome = await self._counted("app_store", self._from_app_store(request.body))
        return pb.ReceiveAppStoreNotificationResponse(outcome=outcome)

    async def receive_ad_mob_reward(
        self, request: pb.ReceiveAdMobRewardRequest, caller: Caller
    ) -> pb.ReceiveAdMobRewardResponse:
        outcome = await self._counted("admob", self._from_admob(request.query))
        return pb.ReceiveAdMobRewardResponse(outcome=outcome)

    async def receive_offer_wall_reward(
        self, request: pb.ReceiveOfferWallRewardRequest, caller: Caller
    ) -> pb.ReceiveOfferWallRewardResponse:
        outcome = await self._counted("offer_wall", self._from_offer_wall(request.query))
        return pb.ReceiveOfferWallRewardResponse(outcome=outcome)

    async def _from_app_store(self, body: bytes) -> Outcome:
        news = await self._apple.notification(body)
        async with self._db.transaction() as tx:
            return await self._purchases.hear(tx, news)

    async def _from_admob(self, query: bytes) -> Outcome:
        if self._admob is None:
            raise _switched_off("rewarded")
        if reward := await self._admob.reward(query):
            return await self._rewards.grant(reward)
        return CallbackOutcome.CALLBACK_OUTCOME_IGNORED

    async def _from_offer_wall(self, query: bytes) -> Outcome:
        if not self._offer_wall_secret:
            raise _switched_off("offer_wall")
        return await self._rewards.grant(offer_wall_reward(query, self._offer_wall_secret))

    async def _counted(self, provider: str, handling: Awaitable[Outcome]) -> Outcome:
        outcome = await handling
        name = CallbackOutcome.Name(outcome).removeprefix("CALLBACK_OUTCOME_").lower()
        self._outcomes.labels(provider, name).inc()
        return outcome


def _switched_off(placement: str) -> Refused:
    message = f"This server pays no such rewards. Its operator can set ads.{placement}."
    return Refused(Reason.REASON_NOT_ENABLED, message)
