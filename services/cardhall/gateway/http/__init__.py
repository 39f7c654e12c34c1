"""The HTTP port, for browsers and providers' servers.

http_server        the ASGI application (CORS, routing, security headers), run by uvicorn
http_connection    one connection: limits on a request's head, and timeouts on slow clients
connect            RPCs over Connect and gRPC-Web
routes             the request, response and route types of plain HTTP
callbacks          webhooks of the App Store and ad networks, passed on to the wallet
public_log_routes  the public log's checkpoint, proofs and leaves by GET
static_files       the web client's files
"""
