import pytest

from cardhall.api.rummy.v1 import rummy_pb2 as rummy
from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.api.table.v1.play_pb2 import Answer, Frame, Update
from cardhall.api.table.v1.table_pb2 import Delivery, LinkResponse
from cardhall.eventlog.encoding import number_field, sized_field
from cardhall.eventlog.packing import encode_event
from cardhall.refusals import Reason, Refused
from cardhall.table.frames import OpenFrame, server_time
from tests.support.waiting import simulated, until
from tests.table.rig import DROP, rig_in


@pytest.mark.parametrize("size", [1, 127, 128, 2_047, 2_048, 16_383, 16_384, 3_000_000])
def test_a_sized_field_has_the_bytes_that_protobuf_gives_it(size):
    cursor = sized_field(Update, "cursor")
    expected = Update(cursor="x" * size).SerializeToString()
    assert [cursor(b"x" * size), cursor(b"x" * size)] == [expected, expected]


@pytest.mark.parametrize("number", [1, 127, 128, 2**31, 2**63, 2**64 - 1])
def test_a_number_field_has_the_bytes_that_protobuf_gives_it(number):
    expected = Delivery(session=number).SerializeToString()
    assert number_field(Delivery, "session")(number) == expected


def test_a_games_event_is_encoded_as_protobuf_packs_it():
    event, packed = rummy.Event(drew={"seat": 1, "card": "10H"}), TableEvent()
    packed.game.Pack(event)
    assert encode_event(event) == encode_event(packed) == packed.SerializeToString()


def test_a_frame_reads_back_as_the_parts_that_went_into_it():
    update, why = Update(table_id="t"), Refused(Reason.REASON_STALE_PROMPT, "Too late.")
    frame = OpenFrame(300)
    frame.accept("牌", "t", "c")
    frame.add_update(update.SerializeToString(), anonymous=True)
    frame.refuse("late", "t", why)
    frame.end_watch("u", why)

    (delivery,) = LinkResponse.FromString(frame.close(server_time(2**41))).deliveries

    assert (delivery.session, delivery.anonymous) == (300, True)
    assert delivery.frame == Frame(
        updates=[update],
        answers=[
            Answer(request_id="牌", table_id="t", cursor="c"),
            Answer(request_id="late", table_id="t", refusal=why.to_proto()),
        ],
        ended=[{"table_id": "u", "refusal": why.to_proto()}],
        server_time_ms=2**41,
    )


@simulated
async def test_only_frames_without_a_player_in_them_are_called_anonymous(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, second = await rig.deal("asha", "wei")
        await rig.watch("", session="spectator", events_only=True)
        await rig.take_turn(first)
        await rig.sit("zoe")
        await rig.play(second, DROP)
        await until(lambda: rig.view(first).hand.number == 2)

        named = {(each.anonymous, "player {" in str(each.frame)) for each in rig.deliveries}
        assert (True, False) in named
        assert (True, True) not in named
