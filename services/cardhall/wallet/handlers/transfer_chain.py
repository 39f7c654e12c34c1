"""The handlers of TransferChainService."""

from cardhall.api.wallet.v1 import ledger_pb2 as pb
from cardhall.api.wallet.v1.ledger_rpc import TransferChainHandlers
from cardhall.publiclog.transfer_chain import chain_hash
from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Reader
from cardhall.runtime.rpc import Caller
from cardhall.wallet.ledger import ledger_queries

_TRANSFERS_MAX = 1_000
#: Other calls are served between two reads.
_TRANSFERS_AT_ONCE = 100


class TransferChainService(TransferChainHandlers):
    """Hashes transfers for the public log, which keeps the chain's head. It writes nothing."""

    def __init__(self, db: Reader) -> None:
        self._db = db

    async def extend_chain(
        self, request: pb.ExtendChainRequest, caller: Caller
    ) -> pb.ExtendChainResponse:
        newest = await ledger_queries.last_transfer(self._db)
        if newest < request.last_transfer:
            message = (
                f"The ledger ends at transfer {newest:,}, but the public log covers "
                f"{request.last_transfer:,}. The wallet has lost data."
            )
            raise Refused(Reason.REASON_UNAVAILABLE, message)
        last, head = min(newest, request.last_transfer + _TRANSFERS_MAX), request.chain_hash
        for first in range(request.last_transfer + 1, last + 1, _TRANSFERS_AT_ONCE):
            until = min(last, first + _TRANSFERS_AT_ONCE - 1)
            for transfer in await ledger_queries.transfers_between(self._db, first, until):
                head = chain_hash(head, transfer)
        return pb.ExtendChainResponse(last_transfer=last, chain_hash=head, more=last < newest)
