"""The handlers of CallbackService."""

import asyncio
import math
from collections.abc import Awaitable

import structlog

from cardhall.api.wallet.v1 import store_pb2 as pb
from cardhall.api.wallet.v1.store_pb2 import CallbackOutcome
from cardhall.api.wallet.v1.store_rpc import CallbackHandlers
from cardhall.refusals import Reason, Refused
from cardhall.runtime.app import Env
from cardhall.runtime.rpc import Caller
from cardhall.wallet.metrics import Metrics
from cardhall.wallet.providers.admob import AdMob
from cardhall.wallet.providers.app_store import AppStoreVerifier
from cardhall.wallet.providers.offer_wall import SECRET_NAME, offer_wall_reward
from cardhall.wallet.settings import Ads
from cardhall.wallet.store.ad_rewards import AdRewards
from cardhall.wallet.store.purchases import Purchases

log = structlog.get_logger()

#: Anybody can send a false callback, so each provider and cause is logged only this often.
_LOG_EVERY_S = 10


class CallbackService(CallbackHandlers):
    """Takes webhooks from Apple, AdMob and the offer wall, and checks each signature first."""

    def __init__(
        self,
        env: Env,
        ads: Ads,
        admob: AdMob | None,
        apple: AppStoreVerifier,
        purchases: Purchases,
        rewards: AdRewards,
        metrics: Metrics,
    ) -> None:
        self._db = env.db
        self._apple = apple
        self._purchases = purchases
        self._rewards = rewards
        self._admob = admob
        self._offer_wall_secret = env.secrets.get(SECRET_NAME) if ads.offer_wall else ""
        self._metrics = metrics
        self._logged_s: dict[tuple[str, str], float] = {}

    async def receive_app_store_notification(
        self, request: pb.ReceiveAppStoreNotificationRequest, caller: Caller
    ) -> pb.ReceiveAppStoreNotificationResponse:
        outcome = await self._reported("app_store", self._from_apple(request.body))
        return pb.ReceiveAppStoreNotificationResponse(outcome=outcome)

    async def receive_ad_mob_reward(
        self, request: pb.ReceiveAdMobRewardRequest, caller: Caller
    ) -> pb.ReceiveAdMobRewardResponse:
        outcome = await self._reported("admob", self._from_admob(request.query))
        return pb.ReceiveAdMobRewardResponse(outcome=outcome)

    async def receive_offer_wall_reward(
        self, request: pb.ReceiveOfferWallRewardRequest, caller: Caller
    ) -> pb.ReceiveOfferWallRewardResponse:
        outcome = await self._reported("offer_wall", self._from_offer_wall(request.query))
        return pb.ReceiveOfferWallRewardResponse(outcome=outcome)

    async def _from_apple(self, body: bytes) -> CallbackOutcome.ValueType:
        notification = await self._apple.notification(body)
        async with self._db.transaction() as tx:
            return await self._purchases.apply_notification(tx, notification)

    async def _from_admob(self, query: bytes) -> CallbackOutcome.ValueType:
        if self._admob is None:
            raise _not_enabled("rewarded")
        if reward := await self._admob.reward(query):
            return await self._rewards.grant(reward)
        return CallbackOutcome.CALLBACK_OUTCOME_IGNORED

    async def _from_offer_wall(self, query: bytes) -> CallbackOutcome.ValueType:
        if not self._offer_wall_secret:
            raise _not_enabled("offer_wall")
        return await self._rewards.grant(offer_wall_reward(query, self._offer_wall_secret))

    async def _reported(
        self, provider: str, handling: Awaitable[CallbackOutcome.ValueType]
    ) -> CallbackOutcome.ValueType:
        """Counts the outcome, or counts and logs the refusal."""
        try:
            outcome = await handling
        except Refused as refused:
            if refused.reason != Reason.REASON_NOT_ENABLED:
                self._report_refusal(provider, refused)
            raise
        self._metrics.callback_handled(provider, outcome)
        return outcome

    def _report_refusal(self, provider: str, refused: Refused) -> None:
        passing = refused.reason in (Reason.REASON_UNAVAILABLE, Reason.REASON_OVERLOADED)
        cause, now_s = "unavailable" if passing else "invalid", asyncio.get_running_loop().time()
        self._metrics.callback_refused(provider, cause)
        if now_s - self._logged_s.get((provider, cause), -math.inf) >= _LOG_EVERY_S:
            self._logged_s[provider, cause] = now_s
            log.warning("refused a callback", provider=provider, cause=cause, why=refused.message)


def _not_enabled(placement: str) -> Refused:
    message = f"This server pays no such rewards. Its operator can set ads.{placement}."
    return Refused(Reason.REASON_NOT_ENABLED, message)
