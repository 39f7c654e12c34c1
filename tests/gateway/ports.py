"""The gateway's real sockets, and a caller that speaks to them as a browser does."""

import base64
from contextlib import aclosing, asynccontextmanager
from types import SimpleNamespace

import httpx
from google.rpc.status_pb2 import Status

from cardhall.api.common.v1.common_pb2 import Refusal
from cardhall.refusals import Reason, Refused
from cardhall.runtime.rpc.grpc_client import GrpcChannel
from cardhall.runtime.rpc.grpc_server import serve_grpc


def envelope(payload):
    return b"\0" + len(payload).to_bytes(4, "big") + payload


def unpadded_base64(text):
    return base64.b64decode(text + "=" * (-len(text) % 4))


class GrpcWebChannel:
    def __init__(self, http):
        self._http = http

    async def unary(self, method, request, metadata):
        (response,) = [each async for each in self.stream(method, request, metadata)]
        return response

    async def stream(self, method, request, metadata):
        sent = [each async for each in request] if method.client_streaming else [request]
        body = b"".join(envelope(each.SerializeToString()) for each in sent)
        headers = {"content-type": "application/grpc-web+proto", **dict(metadata)}
        async with self._http.stream("POST", method.path, content=body, headers=headers) as reply:
            if reply.status_code == 404:
                raise Refused(Reason.REASON_NOT_FOUND, "This server does not have this method.")
            trailers, pending = dict(reply.headers), b""
            async with aclosing(reply.aiter_bytes()) as chunks:
                async for chunk in chunks:
                    pending += chunk
                    while len(pending) >= (end := 5 + int.from_bytes(pending[1:5], "big")):
                        flags, payload, pending = pending[0], pending[5:end], pending[end:]
                        if flags & 0x80:
                            lines = payload.decode().strip().split("\r\n")
                            trailers |= dict(line.split(": ", 1) for line in lines)
                        else:
                            yield method.response_type.FromString(payload)
        if trailers["grpc-status"] != "0":
            status = Status.FromString(unpadded_base64(trailers["grpc-status-details-bin"]))
            raise Refused.from_proto(Refusal.FromString(status.details[0].value))


@asynccontextmanager
async def open_ports(stack):
    _, app, server = stack.running["gateway"]
    async with (
        serve_grpc(server, "127.0.0.1:0", request_bytes_max=1 << 20, ready=app.ready) as grpc_port,
        app.extra_listeners(server) as http_port,
        httpx.AsyncClient(
            base_url=f"http://127.0.0.1:{http_port}", trust_env=False, timeout=30
        ) as http,
    ):
        native = GrpcChannel(address := f"127.0.0.1:{grpc_port}")
        try:
            yield SimpleNamespace(grpc=native, web=GrpcWebChannel(http), http=http, address=address)
        finally:
            await native.close()
