"""Hears all that is stored, sent, published, logged or scraped, and has it judged at once."""

from collections.abc import Callable, Mapping
from copy import copy
from pathlib import Path
from traceback import format_exception
from typing import Any, NamedTuple

from prometheus_client import CollectorRegistry

from cardhall.api.common.v1.common_pb2 import Reason, Refusal
from cardhall.api.gateway.v1.play_pb2 import PlayRequest, SendRequest
from cardhall.api.table.v1.log_pb2 import PlayBatch
from cardhall.api.table.v1.play_pb2 import Command, Frame, Update
from cardhall.sim.model.answers import Answers
from cardhall.sim.model.clocks import Clocks
from cardhall.sim.model.logs import Logs, opened
from cardhall.sim.model.money import Money
from cardhall.sim.model.secrets import Secrets, cards_in
from cardhall.sim.trace import Story

#: No fault of the world excuses these, and the guests do nothing to earn them.
_NEVER_REFUSED_FOR = (
    Reason.REASON_INTERNAL,
    Reason.REASON_WRONG_NODE,
    Reason.REASON_TABLE_DAMAGED,
    Reason.REASON_REQUEST_ID_REUSED,
    Reason.REASON_UNAUTHENTICATED,
)


class Sight(NamedTuple):
    """An update as a client got it."""

    player_id: str
    update: Update
    #: How many records its table had on disk.
    committed: int
    #: The cursors that it may follow. An empty one allows any.
    after: tuple[str, ...]


class Witness:
    def __init__(self, table_database: Path, story: Story) -> None:
        self.story = story
        self.logs = Logs(table_database, story)
        self.answers = Answers(self.logs, story)
        self.money = Money(self.logs, story)
        self.secrets = Secrets(story)
        self.clocks = Clocks(story)
        self.sights: list[Sight] = []
        self._log_lines: list[str] = []
        self._metric_labels: set[str] = set()

    def committed(self, program: str, took_s: float) -> None:
        if program.startswith("table"):
            for table, stored in self.logs.read_new():
                self.secrets.follow(table, stored)
                self.clocks.follow(table, stored, program, took_s)

    def asked(self, player_id: str, request: Any) -> Callable[[Any], None]:
        """Returns what to call with the response or the Refusal."""
        self.money.asked(player_id, request)
        command = request.command if isinstance(request, SendRequest) else None
        was_logged = command is not None and self.answers.is_logged(player_id, command)

        def answered(response: Any) -> None:
            self.sent_to(player_id, response, f"a {response.DESCRIPTOR.name} for {player_id}")
            if isinstance(response, Refusal):
                self.refused(player_id, response, command, was_logged)
            elif command is not None:
                self.answers.acknowledged(player_id, command, response.cursor)
            else:
                self.money.granted(player_id, request, response)

        return answered

    def conversation(self, player_id: str) -> "Conversation":
        return Conversation(self, player_id)

    def sent_to(self, player_id: str, message: Any, where: str) -> None:
        self.story.note(body := message.SerializeToString())
        self.secrets.check_bytes(player_id, body, where)

    def refused(
        self, player_id: str, refusal: Refusal, command: Command | None, was_logged: bool = False
    ) -> None:
        # A sign-in's retry key lapses, which a clock jump can bring about at once.
        lapsed = not player_id and refusal.reason == Reason.REASON_REQUEST_ID_REUSED
        if refusal.reason in _NEVER_REFUSED_FOR and not lapsed:
            reason = Reason.Name(refusal.reason)
            self.story.broke("health", f"{player_id} got {reason}: {refusal.message}")
        is_move = command is not None and command.HasField("move")
        own_cards = cards_in(opened(command.move.command)) if command and is_move else set()
        self.secrets.check_refusal(player_id, refusal.message, own_cards)
        if command and was_logged:
            self.answers.refused_after_logging(player_id, command, refusal)

    def published(self, subject: str, body: bytes) -> None:
        self.story.note(body)
        self.secrets.check_bytes("", body, f"a message on {subject}")
        if subject.startswith("cardhall.play."):
            for update in PlayBatch.FromString(body).updates:
                self.secrets.check_update("", update, f"a message on {subject}")
                self.saw("", update, ("",))

    def saw(self, player_id: str, update: Update, after: tuple[str, ...]) -> None:
        table = self.logs.tables.get(update.table_id)
        self.sights.append(Sight(player_id, copy(update), len(table.stored) if table else 0, after))

    def logged(self, service: str, level: str, line: Mapping[str, Any]) -> None:
        self._log_lines.append(str(line))
        if level in ("error", "exception", "critical"):
            self.story.broke("health", f"{service} logged an error: {line}")
        elif level != "debug":
            self.story.tell(f"{service} logs: {line['event']} {line.get('cause', '')}".rstrip())

    def failed(self, what: str, fault: BaseException | None) -> None:
        trace = "".join(format_exception(fault)) if fault else ""
        self.story.broke("health", f"{what}\n{trace}".rstrip())

    def scraped(self, metrics: CollectorRegistry) -> None:
        for family in metrics.collect():
            self._metric_labels.add(family.name)
            for sample in family.samples:
                self._metric_labels.update(sample.labels.values())

    def check_telemetry(self) -> None:
        self.secrets.check_text("\n".join(self._log_lines), "the logs")
        self.secrets.check_text("\n".join(sorted(self._metric_labels)), "the metrics")


class Conversation:
    """One play stream."""

    def __init__(self, witness: Witness, player_id: str) -> None:
        self._witness = witness
        self._player_id = player_id
        #: By request id, and whether it was on disk before it was first sent here.
        self._commands: dict[str, tuple[Command, bool]] = {}
        self._after: dict[str, tuple[str, ...]] = {}

    def sent(self, request: PlayRequest) -> None:
        if request.HasField("command"):
            was_logged = self._witness.answers.is_logged(self._player_id, request.command)
            self._commands.setdefault(request.command.request_id, (request.command, was_logged))
        elif request.HasField("watch"):
            # Updates of an earlier watch may still be on their way.
            table_id = request.watch.table_id
            self._after[table_id] = (*self._after.get(table_id, ()), request.watch.cursor)

    def received(self, frame: Frame) -> None:
        witness, player_id = self._witness, self._player_id
        witness.sent_to(player_id, frame, f"a frame for {player_id}")
        for update in frame.updates:
            witness.secrets.check_update(player_id, update, f"an update for {player_id}")
            witness.saw(player_id, update, self._after.get(update.table_id, ()))
            self._after[update.table_id] = (update.cursor,)
        for answer in frame.answers:
            if answer.request_id not in self._commands:
                witness.story.broke("moves", f"{player_id} got the answer to another's command")
                continue
            command, was_logged = self._commands[answer.request_id]
            if answer.HasField("refusal"):
                witness.refused(player_id, answer.refusal, command, was_logged)
            else:
                witness.answers.acknowledged(player_id, command, answer.cursor)
        for ended in frame.ended:
            witness.refused(player_id, ended.refusal, None)
