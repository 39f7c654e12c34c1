"""Joins visitors to the links of their tables.

Every move passes through `command` and `deliver`. Neither awaits, starts a task or reads the
database. When a link breaks or a shard moves, watches go on from their cursors unnoticed, and
commands under way are answered UNAVAILABLE, for their senders to repeat.
"""

import asyncio
from itertools import count

from cardhall.api.table.v1.play_pb2 import Answer, Frame, Watch, WatchEnded
from cardhall.api.table.v1.table_pb2 import Delivery, Instruction, LinkResponse
from cardhall.eventlog.encoding import Sized
from cardhall.gateway.auth.tokens import Identity
from cardhall.gateway.metrics import Metrics
from cardhall.gateway.nicknames import Nicknames
from cardhall.gateway.play.client_stream import ActiveWatch, ClientStream, PendingCommand
from cardhall.gateway.play.shard_map import ShardMap
from cardhall.gateway.play.table_link import TableLink
from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.world import World

#: Longer than a takeover, so that clients hear only of outages that last.
ADRIFT_MAX_S = 10
_RETRY_WATCHES_S = 0.2
_PASSING = (Reason.REASON_UNAVAILABLE, Reason.REASON_WRONG_NODE)

_command = Sized(Instruction, "command").holding


class PlayRouter:
    def __init__(
        self,
        shards: ShardMap,
        world: World,
        nicknames: Nicknames,
        metrics: Metrics,
        backlog_bytes_max: int,
    ) -> None:
        self.visitors: dict[int, ClientStream] = {}
        self._shards = shards
        self._world = world
        self._nicknames = nicknames
        self._metrics = metrics
        self._backlog_bytes_max = backlog_bytes_max
        self._clock = asyncio.get_running_loop().time
        self._numbers = count(1)
        self._adrift: dict[int, ClientStream] = {}
        self._some_adrift = asyncio.Event()

    def enter(self, identity: Identity) -> ClientStream:
        visitor = ClientStream(next(self._numbers), identity)
        self.visitors[visitor.number] = visitor
        return visitor

    def leave(self, visitor: ClientStream) -> None:
        for table_id in list(visitor.watches):
            self.unwatch(visitor, table_id)
        self.visitors.pop(visitor.number, None)
        self._adrift.pop(visitor.number, None)

    def cut(self, visitor: ClientStream, refused: Refused) -> None:
        """Ends a stream. All that it holds is freed now, whether or not its client ever reads."""
        if visitor.number in self.visitors:
            self._metrics.stream_cut(refused.reason)
            self.leave(visitor)
            visitor.fail(refused)

    def command(
        self, visitor: ClientStream, request_id: str, table_id: str, encoded: bytes
    ) -> None:
        link = self._shards.link_to(table_id)
        if link is None:
            raise rpc.unavailable("the table")
        if link.congested:
            message = "The table's server is too busy. Try again shortly."
            raise Refused(Reason.REASON_OVERLOADED, message, retry_after_ms=500)
        link.instruct(visitor.sender + _command(encoded))
        visitor.unanswered.append(PendingCommand(request_id, table_id, link, self._clock()))

    def watch(self, visitor: ClientStream, watch: Watch) -> None:
        earlier = visitor.watches.get(watch.table_id)
        if earlier and earlier.link is not self._shards.link_to(watch.table_id):
            self.unwatch(visitor, watch.table_id)
        watching = ActiveWatch(watch.cursor, watch.events_only, watch.without_legal_moves)
        visitor.watches[watch.table_id] = watching
        self._connect(visitor, watch.table_id, watching)

    def unwatch(self, visitor: ClientStream, table_id: str) -> None:
        if watching := visitor.watches.pop(table_id, None):
            self._disconnect(visitor, table_id, watching)

    def refuse_command(
        self, visitor: ClientStream, request_id: str, table_id: str, refused: Refused
    ) -> None:
        self._metrics.command_refused(refused.reason)
        answer = Answer(request_id=request_id, table_id=table_id, refusal=refused.to_proto())
        self.tell(visitor, Frame(answers=[answer]))

    def end_watch(self, visitor: ClientStream, table_id: str, refused: Refused) -> None:
        self.unwatch(visitor, table_id)
        self.tell(visitor, Frame(ended=[WatchEnded(table_id=table_id, refusal=refused.to_proto())]))

    def tell(self, visitor: ClientStream, frame: Frame) -> None:
        """Sends a frame of the gateway's own."""
        if not visitor.fault:
            frame.server_time_ms = self._world.now_ms()
            self._push(visitor, frame)

    def deliver(self, link: TableLink, batch: LinkResponse) -> None:
        now_s = self._clock()
        accepted = 0
        for delivery in batch.deliveries[:]:
            visitor = self.visitors.get(delivery.session)
            if visitor is None:
                continue
            if plain := delivery.plain_frame:
                accepted += self._deliver_plain(visitor, link, delivery, plain, now_s)
            else:
                accepted += self._deliver_frame(visitor, link, delivery.frame, now_s)
        if accepted:
            self._metrics.commands_accepted.inc(accepted)

    def reroute(self) -> None:
        for visitor in list(self.visitors.values()):
            for table_id, watching in visitor.watches.items():
                if watching.link is not self._shards.link_to(table_id):
                    self._disconnect(visitor, table_id, watching)
                    self._connect(visitor, table_id, watching)
            for lost in [each for each in visitor.unanswered if not each.link.up]:
                visitor.unanswered.remove(lost)
                refused = rpc.unavailable("the table")
                self.refuse_command(visitor, lost.request_id, lost.table_id, refused)

    async def retry_watches(self) -> None:
        while True:
            await self._some_adrift.wait()
            await asyncio.sleep(_RETRY_WATCHES_S)
            self._some_adrift.clear()
            adrift, self._adrift = self._adrift, {}
            for visitor in adrift.values():
                for table_id in list(visitor.watches):
                    self._retry_watch(visitor, table_id)

    def _retry_watch(self, visitor: ClientStream, table_id: str) -> None:
        watching = visitor.watches.get(table_id)
        if not watching or watching.link or watching.adrift_since_s is None:
            return
        if self._clock() - watching.adrift_since_s > ADRIFT_MAX_S:
            self.end_watch(visitor, table_id, rpc.unavailable("the table"))
        else:
            self._connect(visitor, table_id, watching)

    def _connect(self, visitor: ClientStream, table_id: str, watching: ActiveWatch) -> None:
        link = self._shards.link_to(table_id)
        if link is None or link.congested:
            self._set_adrift(visitor, watching)
            return
        watching.link = link
        watch = Watch(
            table_id=table_id,
            cursor=watching.cursor,
            events_only=watching.events_only,
            without_legal_moves=watching.without_legal_moves,
        )
        link.instruct(visitor.sender + Instruction(watch=watch).SerializeToString())

    def _disconnect(self, visitor: ClientStream, table_id: str, watching: ActiveWatch) -> None:
        if watching.link and watching.link.up:
            unwatch = Instruction(unwatch=table_id)
            watching.link.instruct(visitor.sender + unwatch.SerializeToString())
        watching.link = None

    def _set_adrift(self, visitor: ClientStream, watching: ActiveWatch) -> None:
        watching.link = None
        if watching.adrift_since_s is None:
            watching.adrift_since_s = self._clock()
        self._adrift[visitor.number] = visitor
        self._some_adrift.set()

    def _deliver_plain(
        self, visitor: ClientStream, link: TableLink, delivery: Delivery, frame: bytes, now_s: float
    ) -> int:
        """As `_deliver_frame`, but by the table's summary, so that the frame need not be read."""
        table_id = delivery.table_id
        if (cursor := delivery.cursor) and not _move_cursor(visitor, link, table_id, cursor):
            return self._deliver_frame(visitor, link, Frame.FromString(frame), now_s)
        if request_id := delivery.accepted_request_id:
            self._strike_off(visitor, link, request_id, table_id, now_s)
        if not visitor.send_now(frame):
            self._push(visitor, Frame.FromString(frame))
        return 1 if request_id else 0

    def _deliver_frame(
        self, visitor: ClientStream, link: TableLink, frame: Frame, now_s: float
    ) -> int:
        """Returns how many commands it accepts."""
        stray = [
            place
            for place, update in enumerate(frame.updates[:])
            if not _move_cursor(visitor, link, update.table_id, update.cursor)
        ]
        while stray:
            del frame.updates[stray.pop()]
        accepted = 0
        for answer in frame.answers[:]:
            accepted += self._note_answer(visitor, link, answer, now_s)
        if frame.ended:
            self._note_ends(visitor, link, frame)
        ready = visitor.duplex and not self._nicknames.fill_known(frame)
        if not (ready and visitor.send_now(frame.SerializeToString())):
            self._push(visitor, frame)
        return accepted

    def _strike_off(
        self, visitor: ClientStream, link: TableLink, request_id: str, table_id: str, now_s: float
    ) -> None:
        for sent in visitor.unanswered:
            if sent.request_id == request_id and sent.table_id == table_id and sent.link is link:
                visitor.unanswered.remove(sent)
                self._metrics.command_seconds.observe(now_s - sent.sent_s)
                return

    def _note_answer(
        self, visitor: ClientStream, link: TableLink, answer: Answer, now_s: float
    ) -> bool:
        """Whether the command was accepted."""
        self._strike_off(visitor, link, answer.request_id, answer.table_id, now_s)
        if not answer.HasField("refusal"):
            return True
        if answer.refusal.reason == Reason.REASON_WRONG_NODE:
            answer.refusal.CopyFrom(rpc.unavailable("the table").to_proto())
            self._shards.doubt()
        self._metrics.command_refused(answer.refusal.reason)
        return False

    def _note_ends(self, visitor: ClientStream, link: TableLink, frame: Frame) -> None:
        """Keeps from the client the ends that watching again will mend."""
        for place, ended in reversed(list(enumerate(frame.ended))):
            watching = visitor.watches.get(ended.table_id)
            if not watching or watching.link is not link:
                del frame.ended[place]
            elif ended.refusal.reason in _PASSING:
                self._disconnect(visitor, ended.table_id, watching)
                self._set_adrift(visitor, watching)
                self._shards.doubt()
                del frame.ended[place]
            else:
                # The table may hold a newer watch, sent while this end was on its way.
                self.unwatch(visitor, ended.table_id)

    def _push(self, visitor: ClientStream, frame: Frame) -> None:
        if visitor.push(frame) > self._backlog_bytes_max:
            message = "This client fell too far behind. Watch again from the last cursor."
            self.cut(visitor, Refused(Reason.REASON_TOO_SLOW, message))


def _move_cursor(visitor: ClientStream, link: TableLink, table_id: str, cursor: str) -> bool:
    """False if the watch has ended or moved, so that its update must be dropped."""
    watching = visitor.watches.get(table_id)
    if not (watching and watching.link is link):
        return False
    watching.cursor = cursor
    watching.adrift_since_s = None
    return True
