"""Who follows which table, and what each is sent.

gateway_links   the gateways' streams, and their heartbeats
link_reader     reads a link, and runs each of its commands and watches
presence        which players are connected, awaited or disconnected
watches         starts a watch, and catches it up from its cursor
disconnections  tells viewers which players have no connection
replay_limit    the rate limit on catching up
viewer_updates  builds each viewer's update of a record, and their cursors
"""
