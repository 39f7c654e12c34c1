import pytest
from librt.strings import BytesWriter

from cardhall.api.rummy.v1 import rummy_pb2 as rummy
from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.api.table.v1.play_pb2 import Answer, Frame, Update
from cardhall.api.table.v1.table_pb2 import Delivery, LinkResponse
from cardhall.eventlog.encoding import Number, Sized, encode_events
from cardhall.refusals import Reason, Refused
from cardhall.table.viewers.frames import OpenFrame, link_response
from tests.support.waiting import simulated, until
from tests.table.rig import DROP, frame_of, rig_in

WHY = Refused(Reason.REASON_STALE_PROMPT, "Too late.")
UPDATE = Update(table_id="t", cursor="c")


@pytest.mark.parametrize("size", [1, 127, 128, 256, 16_383, 16_384, 3_000_000])
def test_a_sized_field_has_the_bytes_that_protobuf_gives_it(size):
    cursor = Sized(Update, "cursor")
    expected = Update(cursor="x" * size).SerializeToString()
    assert cursor.holding(b"x" * size) == expected


def test_a_number_has_the_bytes_that_protobuf_gives_it():
    time = Number(Update, "time_ms")
    for number in (*range(1, 20_000, 3), 2**41, 2**63 - 1, -1, -(2**63)):
        time.write(out := BytesWriter(), number)
        assert out.getvalue() == Update(time_ms=number).SerializeToString()


def test_events_are_encoded_as_protobuf_packs_them():
    events = [
        *(rummy.Event(drew={"card": "x" * size}) for size in (3, 3, 60, 130, 3_000)),
        rummy.Event(),
        TableEvent(left={"player_id": "abc"}),
        TableEvent(),
    ]
    expected = Update()
    for event in events:
        slot = expected.events.add()
        (slot.CopyFrom if isinstance(event, TableEvent) else slot.game.Pack)(event)
    assert (
        Sized(Update, "events").holding_each(encode_events(events)) == expected.SerializeToString()
    )


def plain_frame():
    frame = OpenFrame(300)
    frame.add_update("t", UPDATE.SerializeToString(), "c")
    frame.accept("t", "牌", "c")
    return frame


def delivered(frame):
    (delivery,) = LinkResponse.FromString(link_response([frame], 2**41)).deliveries
    return delivery


def test_a_plain_frame_comes_with_all_that_the_gateway_would_read_in_it():
    answer = Answer(request_id="牌", table_id="t", cursor="c")
    frame = Frame(updates=[UPDATE], answers=[answer], server_time_ms=2**41)
    assert delivered(plain_frame()) == Delivery(
        session=300,
        plain_frame=frame.SerializeToString(),
        table_id="t",
        cursor="c",
        accepted_request_id="牌",
    )


@pytest.mark.parametrize(
    ("add", "counts"),
    [
        (lambda frame: frame.add_update("t", UPDATE.SerializeToString()), (2, 1, 0)),
        (lambda frame: frame.add_update("other", UPDATE.SerializeToString(), "c"), (2, 1, 0)),
        (lambda frame: frame.accept("t", "second", "c"), (1, 2, 0)),
        (lambda frame: frame.refuse("t", "late", WHY), (1, 2, 0)),
        (lambda frame: frame.end_watch("t", WHY), (1, 1, 1)),
    ],
)
def test_any_other_frame_is_sent_for_the_gateway_to_read(add, counts):
    add(frame := plain_frame())
    delivery = delivered(frame)
    assert not delivery.plain_frame
    got = delivery.frame
    assert (len(got.updates), len(got.answers), len(got.ended)) == counts


@simulated
async def test_no_plain_frame_holds_a_player(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, second = await rig.deal("asha", "wei")
        await rig.watch("", session="spectator", events_only=True)
        await rig.take_turn(first)
        await rig.sit("zoe")
        await rig.play(second, DROP)
        await until(lambda: rig.view(first).hand.number == 2)

        plain = [frame_of(each) for each in rig.deliveries if each.plain_frame]
        assert any(frame.updates for frame in plain)
        assert not [frame for frame in plain if "player {" in str(frame)]
