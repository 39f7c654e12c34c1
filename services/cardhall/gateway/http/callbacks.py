"""The URLs that the App Store and ad networks call. The wallet checks their signatures.

Status 200 tells a provider to stop sending, so it is given only once the wallet has committed.
"""

from cardhall.api.wallet.v1 import store_pb2 as pb
from cardhall.api.wallet.v1.store_rpc import CallbackClient
from cardhall.gateway.http.routes import Request, Response, Route
from cardhall.runtime.app import Env


def routes(env: Env) -> list[Route]:
    wallet = CallbackClient(env.peer("wallet"))

    async def app_store(request: Request) -> Response:
        call = pb.ReceiveAppStoreNotificationRequest(body=request.body)
        return _told((await wallet.receive_app_store_notification(call)).outcome)

    async def admob(request: Request) -> Response:
        call = pb.ReceiveAdMobRewardRequest(query=request.query.encode("latin-1"))
        return _told((await wallet.receive_ad_mob_reward(call)).outcome)

    async def offer_wall(request: Request) -> Response:
        call = pb.ReceiveOfferWallRewardRequest(query=request.query.encode("latin-1"))
        return _told((await wallet.receive_offer_wall_reward(call)).outcome)

    return [
        Route("POST", "/callbacks/app-store", app_store),
        Route("GET", "/callbacks/admob", admob),
        Route("GET", "/callbacks/offer-wall", offer_wall),
    ]


def _told(outcome: pb.CallbackOutcome.ValueType) -> Response:
    word = pb.CallbackOutcome.Name(outcome).removeprefix("CALLBACK_OUTCOME_").lower()
    return Response(body=f"{word}\n".encode(), headers=[("cache-control", "no-store")])
