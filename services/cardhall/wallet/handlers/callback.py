"""The handlers of CallbackService."""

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


class CallbackService(CallbackHandlers):
    """Takes webhooks from Apple, AdMob and the offer wall, and checks each signature first."""

    def __init__(
        self,
        env: Env,
        ads: Ads,
        apple: AppStoreVerifier,
        purchases: Purchases,
        rewards: AdRewards,
        metrics: Metrics,
    ) -> None:
        self._db = env.db
        self._apple = apple
        self._purchases = purchases
        self._rewards = rewards
        self._admob = AdMob(ads.rewarded) if ads.rewarded else None
        self._offer_wall_secret = env.secrets.get(SECRET_NAME) if ads.offer_wall else ""
        self._metrics = metrics

    async def receive_app_store_notification(
        self, request: pb.ReceiveAppStoreNotificationRequest, caller: Caller
    ) -> pb.ReceiveAppStoreNotificationResponse:
        notification = await self._apple.notification(request.body)
        async with self._db.transaction() as tx:
            outcome = await self._purchases.apply_notification(tx, notification)
        self._metrics.callback_handled("app_store", outcome)
        return pb.ReceiveAppStoreNotificationResponse(outcome=outcome)

    async def receive_ad_mob_reward(
        self, request: pb.ReceiveAdMobRewardRequest, caller: Caller
    ) -> pb.ReceiveAdMobRewardResponse:
        if self._admob is None:
            raise _not_enabled("rewarded")
        outcome = CallbackOutcome.CALLBACK_OUTCOME_IGNORED
        if reward := await self._admob.reward(request.query):
            outcome = await self._rewards.grant(reward)
        self._metrics.callback_handled("admob", outcome)
        return pb.ReceiveAdMobRewardResponse(outcome=outcome)

    async def receive_offer_wall_reward(
        self, request: pb.ReceiveOfferWallRewardRequest, caller: Caller
    ) -> pb.ReceiveOfferWallRewardResponse:
        if not self._offer_wall_secret:
            raise _not_enabled("offer_wall")
        reward = offer_wall_reward(request.query, self._offer_wall_secret)
        outcome = await self._rewards.grant(reward)
        self._metrics.callback_handled("offer_wall", outcome)
        return pb.ReceiveOfferWallRewardResponse(outcome=outcome)


def _not_enabled(placement: str) -> Refused:
    message = f"This server pays no such rewards. Its operator can set ads.{placement}."
    return Refused(Reason.REASON_NOT_ENABLED, message)
