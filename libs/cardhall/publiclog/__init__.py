"""The formats of the public log, a transparency log. docs/public-log.md specifies them to the byte.

leaves          each kind of leaf, encoded and parsed
transfer_chain  the hash chain over the ledger's transfers
tree            RFC 6962 tree hashing
proofs          what inclusion and consistency proofs hold, and how they are verified
checkpoints     C2SP checkpoints as signed notes
"""
