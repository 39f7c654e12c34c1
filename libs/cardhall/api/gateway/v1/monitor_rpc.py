# Generated from cardhall/api/gateway/v1/monitor.proto by `make protos`. Do not edit.
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator

from cardhall.api.gateway.v1 import monitor_pb2 as pb
from cardhall.runtime import rpc


class MonitorHandlers(rpc.Handlers):
    descriptor = pb.DESCRIPTOR.services_by_name["MonitorService"]

    @abstractmethod
    async def get_charts(self, request: pb.GetChartsRequest, caller: rpc.Caller) -> pb.GetChartsResponse: ...

    @abstractmethod
    async def list_alerts(self, request: pb.ListAlertsRequest, caller: rpc.Caller) -> pb.ListAlertsResponse: ...


class MonitorClient(rpc.Client):
    descriptor = pb.DESCRIPTOR.services_by_name["MonitorService"]

    async def get_charts(self, request: pb.GetChartsRequest, metadata: rpc.Metadata = ()) -> pb.GetChartsResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "GetCharts"), request, metadata)

    async def list_alerts(self, request: pb.ListAlertsRequest, metadata: rpc.Metadata = ()) -> pb.ListAlertsResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "ListAlerts"), request, metadata)
