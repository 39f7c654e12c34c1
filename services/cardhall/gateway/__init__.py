"""The one public door.

Every call
    front        what it passes, by either door: size, access rule, rate, the operators' record
    gate         who a token's holder is, and whether they are still let in; tokens signs them
    limits       rates, and bounded caches
    forwarding   the inner services' public methods
    nicknames    puts names into responses
Accounts
    sign_in      AccountService, over accounts and sessions, which store them
    names        what a nickname and a login name may be; passwords hashes passwords
    studio       a studio's own tokens; game_center checks Apple's
    directory    PlayerService
Play
    play         PlayService; intake checks what its clients send
    visitor      one client's stream
    link         one stream to a table process; shard_map keeps one to each
    switchboard  joins visitors to links
Sharing
    sharing      ShareService
    share_page   what a link opens; share_preview is its picture, and shelf a cache
Operators
    admin        AccountAdminService; actions keeps the record of what operators did
    monitor      MonitorService, which reads alerts and the queries in charts from Prometheus
HTTP
    http_door    the server, for connect (RPCs), routes (plain HTTP) and pages (the web client)
    callbacks    what providers' servers send to the wallet

`app` wires them from `settings`, over the tables in `schema`. `metrics` feeds Prometheus.
"""
