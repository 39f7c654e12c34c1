"""HTTP/2 (RFC 9113) on an asyncio Protocol. Nothing here knows gRPC.

frames      the numbers of the protocol, and its two kinds of error
headers     header blocks, which the `hpack` library compresses, and what makes them malformed
wire        one socket: cuts what comes into frames, takes turns with others, notices a dead peer
connection  what each frame means, the connection's window, and the allowance against floods
stream      one exchange: its state, its windows and what it has yet to send
server      the end that listens, and the bound on what all its clients make it hold
client      the end that dials

docs/transport.md gives the reason for this package, and its limits.
"""
