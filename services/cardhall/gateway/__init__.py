"""The one public door.

front        what every call passes, by either door: size, access rule, rate, the operators' record
gate         who a token's holder is, and whether they are still let in (tokens signs them)
sign_in      AccountService, over accounts (the store), names, passwords, studio and game_center
directory    PlayerService; nicknames puts names into responses
admin        AccountAdminService; actions keeps the record of what operators did
monitor      MonitorService, which reads the charts and alerts from Prometheus
play         PlayService: each stream is a visitor, whom the switchboard joins to a link
sharing      ShareService; share_page is what a link opens, share_preview its picture, shelf a cache
forwarding   the inner services' public methods
http_door    browsers: connect (RPCs), routes (plain HTTP) and pages (the web client)
"""
