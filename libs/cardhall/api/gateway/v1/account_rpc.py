# Generated from cardhall/api/gateway/v1/account.proto by `make protos`. Do not edit.
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator

from cardhall.api.gateway.v1 import account_pb2 as pb
from cardhall.runtime import rpc


class AccountHandlers(rpc.Handlers):
    descriptor = pb.DESCRIPTOR.services_by_name["AccountService"]

    @abstractmethod
    async def sign_in(self, request: pb.SignInRequest, caller: rpc.Caller) -> pb.SignInResponse: ...

    @abstractmethod
    async def refresh(self, request: pb.RefreshRequest, caller: rpc.Caller) -> pb.RefreshResponse: ...

    @abstractmethod
    async def sign_out(self, request: pb.SignOutRequest, caller: rpc.Caller) -> pb.SignOutResponse: ...

    @abstractmethod
    async def get_account(self, request: pb.GetAccountRequest, caller: rpc.Caller) -> pb.GetAccountResponse: ...

    @abstractmethod
    async def rename(self, request: pb.RenameRequest, caller: rpc.Caller) -> pb.RenameResponse: ...

    @abstractmethod
    async def add_password(self, request: pb.AddPasswordRequest, caller: rpc.Caller) -> pb.AddPasswordResponse: ...

    @abstractmethod
    async def sign_in_with_password(self, request: pb.SignInWithPasswordRequest, caller: rpc.Caller) -> pb.SignInWithPasswordResponse: ...

    @abstractmethod
    async def sign_in_with_studio_token(self, request: pb.SignInWithStudioTokenRequest, caller: rpc.Caller) -> pb.SignInWithStudioTokenResponse: ...

    @abstractmethod
    async def sign_in_with_game_center(self, request: pb.SignInWithGameCenterRequest, caller: rpc.Caller) -> pb.SignInWithGameCenterResponse: ...

    @abstractmethod
    async def link_game_center(self, request: pb.LinkGameCenterRequest, caller: rpc.Caller) -> pb.LinkGameCenterResponse: ...


class AccountClient(rpc.Client):
    descriptor = pb.DESCRIPTOR.services_by_name["AccountService"]

    async def sign_in(self, request: pb.SignInRequest, metadata: rpc.Metadata = ()) -> pb.SignInResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "SignIn"), request, metadata)

    async def refresh(self, request: pb.RefreshRequest, metadata: rpc.Metadata = ()) -> pb.RefreshResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "Refresh"), request, metadata)

    async def sign_out(self, request: pb.SignOutRequest, metadata: rpc.Metadata = ()) -> pb.SignOutResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "SignOut"), request, metadata)

    async def get_account(self, request: pb.GetAccountRequest, metadata: rpc.Metadata = ()) -> pb.GetAccountResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "GetAccount"), request, metadata)

    async def rename(self, request: pb.RenameRequest, metadata: rpc.Metadata = ()) -> pb.RenameResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "Rename"), request, metadata)

    async def add_password(self, request: pb.AddPasswordRequest, metadata: rpc.Metadata = ()) -> pb.AddPasswordResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "AddPassword"), request, metadata)

    async def sign_in_with_password(self, request: pb.SignInWithPasswordRequest, metadata: rpc.Metadata = ()) -> pb.SignInWithPasswordResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "SignInWithPassword"), request, metadata)

    async def sign_in_with_studio_token(self, request: pb.SignInWithStudioTokenRequest, metadata: rpc.Metadata = ()) -> pb.SignInWithStudioTokenResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "SignInWithStudioToken"), request, metadata)

    async def sign_in_with_game_center(self, request: pb.SignInWithGameCenterRequest, metadata: rpc.Metadata = ()) -> pb.SignInWithGameCenterResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "SignInWithGameCenter"), request, metadata)

    async def link_game_center(self, request: pb.LinkGameCenterRequest, metadata: rpc.Metadata = ()) -> pb.LinkGameCenterResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "LinkGameCenter"), request, metadata)
