# Generated from cardhall/api/wallet/v1/store.proto by `make protos`. Do not edit.
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator

from cardhall.api.wallet.v1 import store_pb2 as pb
from cardhall.runtime import rpc


class StoreHandlers(rpc.Handlers):
    descriptor = pb.DESCRIPTOR.services_by_name["StoreService"]

    @abstractmethod
    async def get_catalogue(self, request: pb.GetCatalogueRequest, caller: rpc.Caller) -> pb.GetCatalogueResponse: ...

    @abstractmethod
    async def redeem_app_store_purchase(self, request: pb.RedeemAppStorePurchaseRequest, caller: rpc.Caller) -> pb.RedeemAppStorePurchaseResponse: ...

    @abstractmethod
    async def buy_test_coins(self, request: pb.BuyTestCoinsRequest, caller: rpc.Caller) -> pb.BuyTestCoinsResponse: ...

    @abstractmethod
    async def buy_item(self, request: pb.BuyItemRequest, caller: rpc.Caller) -> pb.BuyItemResponse: ...

    @abstractmethod
    async def get_ad_placements(self, request: pb.GetAdPlacementsRequest, caller: rpc.Caller) -> pb.GetAdPlacementsResponse: ...


class StoreClient(rpc.Client):
    descriptor = pb.DESCRIPTOR.services_by_name["StoreService"]

    async def get_catalogue(self, request: pb.GetCatalogueRequest, metadata: rpc.Metadata = ()) -> pb.GetCatalogueResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "GetCatalogue"), request, metadata)

    async def redeem_app_store_purchase(self, request: pb.RedeemAppStorePurchaseRequest, metadata: rpc.Metadata = ()) -> pb.RedeemAppStorePurchaseResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "RedeemAppStorePurchase"), request, metadata)

    async def buy_test_coins(self, request: pb.BuyTestCoinsRequest, metadata: rpc.Metadata = ()) -> pb.BuyTestCoinsResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "BuyTestCoins"), request, metadata)

    async def buy_item(self, request: pb.BuyItemRequest, metadata: rpc.Metadata = ()) -> pb.BuyItemResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "BuyItem"), request, metadata)

    async def get_ad_placements(self, request: pb.GetAdPlacementsRequest, metadata: rpc.Metadata = ()) -> pb.GetAdPlacementsResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "GetAdPlacements"), request, metadata)


class CallbackHandlers(rpc.Handlers):
    descriptor = pb.DESCRIPTOR.services_by_name["CallbackService"]

    @abstractmethod
    async def receive_app_store_notification(self, request: pb.ReceiveAppStoreNotificationRequest, caller: rpc.Caller) -> pb.ReceiveAppStoreNotificationResponse: ...

    @abstractmethod
    async def receive_ad_mob_reward(self, request: pb.ReceiveAdMobRewardRequest, caller: rpc.Caller) -> pb.ReceiveAdMobRewardResponse: ...

    @abstractmethod
    async def receive_offer_wall_reward(self, request: pb.ReceiveOfferWallRewardRequest, caller: rpc.Caller) -> pb.ReceiveOfferWallRewardResponse: ...


class CallbackClient(rpc.Client):
    descriptor = pb.DESCRIPTOR.services_by_name["CallbackService"]

    async def receive_app_store_notification(self, request: pb.ReceiveAppStoreNotificationRequest, metadata: rpc.Metadata = ()) -> pb.ReceiveAppStoreNotificationResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "ReceiveAppStoreNotification"), request, metadata)

    async def receive_ad_mob_reward(self, request: pb.ReceiveAdMobRewardRequest, metadata: rpc.Metadata = ()) -> pb.ReceiveAdMobRewardResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "ReceiveAdMobReward"), request, metadata)

    async def receive_offer_wall_reward(self, request: pb.ReceiveOfferWallRewardRequest, metadata: rpc.Metadata = ()) -> pb.ReceiveOfferWallRewardResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "ReceiveOfferWallReward"), request, metadata)
