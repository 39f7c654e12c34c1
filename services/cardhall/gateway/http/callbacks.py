"""Webhooks of the App Store and ad networks. The wallet checks their signatures.

Status 200 tells a provider to stop retrying, so it is given only once the wallet has committed.
"""

from cardhall.api.wallet.v1 import store_pb2 as pb
from cardhall.api.wallet.v1.store_rpc import CallbackClient
from cardhall.gateway.http.routes import HttpRequest, HttpResponse, Route


def routes(wallet: CallbackClient) -> list[Route]:
    async def app_store(request: HttpRequest) -> HttpResponse:
        call = pb.ReceiveAppStoreNotificationRequest(body=request.body)
        return _response((await wallet.receive_app_store_notification(call)).outcome)

    async def admob(request: HttpRequest) -> HttpResponse:
        call = pb.ReceiveAdMobRewardRequest(query=request.query.encode("latin-1"))
        return _response((await wallet.receive_ad_mob_reward(call)).outcome)

    async def offer_wall(request: HttpRequest) -> HttpResponse:
        call = pb.ReceiveOfferWallRewardRequest(query=request.query.encode("latin-1"))
        return _response((await wallet.receive_offer_wall_reward(call)).outcome)

    return [
        Route("POST", "/callbacks/app-store", app_store),
        Route("GET", "/callbacks/admob", admob),
        Route("GET", "/callbacks/offer-wall", offer_wall),
    ]


def _response(outcome: pb.CallbackOutcome.ValueType) -> HttpResponse:
    word = pb.CallbackOutcome.Name(outcome).removeprefix("CALLBACK_OUTCOME_").lower()
    return HttpResponse(body=f"{word}\n".encode(), headers=[("cache-control", "no-store")])
