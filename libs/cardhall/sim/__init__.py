"""The production code of all services under a virtual clock, without threads or sockets.

virtual   the event loop, the clock and the randomness that a seed decides
"""
