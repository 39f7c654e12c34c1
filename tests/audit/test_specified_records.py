"""docs/verifying.md names every cause and event, and they are what real tables store."""

import asyncio
import json
import re
from base64 import b64decode
from collections import defaultdict

import pytest
from google.protobuf import any_pb2, descriptor_pool, message_factory

from cardhall.api.table.v1 import events_pb2, log_pb2, play_pb2
from cardhall.api.trail.v1 import trail_pb2 as trail
from cardhall.audit.formats.hand_json import export_json_lines
from cardhall.sim.virtual import VirtualWorld
from cardhall.stack.offline_source import open_offline_source
from tests.audit.sample_data import seat_all
from tests.audit.specified_table import SpecifiedTable
from tests.audit.test_specification import PAGE
from tests.client.helpers import virtual_stack
from tests.client.test_absence import seat_three, short_hands
from tests.support.waiting import simulated, until


def shown(message):
    """By the page's table of what `records` holds."""
    if isinstance(message, any_pb2.Any):
        kind = descriptor_pool.Default().FindMessageTypeByName(message.TypeName())
        inner = message_factory.GetMessageClass(kind).FromString(message.value)
        return {"@type": kind.full_name, **shown(inner)}
    fields = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        is_number = type(value) is int and not field.enum_type
        if message.HasField(field.name) if field.has_presence else value or is_number:
            many = field.is_repeated
            fields[field.name] = [one(field, each) for each in value] if many else one(field, value)
    return fields


def one(field, value):
    if field.enum_type:
        return field.enum_type.values_by_number[value].name
    return shown(value) if field.message_type else value.hex() if type(value) is bytes else value


async def follow_the_page(data):
    """Returns the kinds of event, and the reasons for leaving, that were met."""
    tables, met = defaultdict(SpecifiedTable), set()
    async with open_offline_source(data, world=VirtualWorld(0)) as source:
        async for table_id, stored in source.records():
            record = shown(stored)
            own = [event for event in record["events"] if "game" not in event]
            assert tables[table_id].events_of(record) == own, record
            met |= {kind for event in own for kind in event}
            met |= {event["left"]["reason"] for event in own if "left" in event}
    return met


def test_the_page_names_every_cause_event_and_reason():
    kinds = (log_pb2.Act, log_pb2.Offer, play_pb2.Command, events_pb2.TableEvent)
    names = {field.name for kind in kinds for field in kind.DESCRIPTOR.oneofs[0].fields}
    names |= set(events_pb2.LeaveReason.keys()[1:]) | {"prompt_id"}
    assert names - set(re.findall(r"`(\w+)`", PAGE.read_text())) == set()


def test_a_files_records_are_written_as_the_page_says(sample):
    for hand in sample.hands.values():
        file = json.loads("".join(export_json_lines(hand)))
        stored = [log_pb2.Record.FromString(b64decode(body)) for body in file["stored"]]
        assert file["records"] == list(map(shown, stored))


async def test_play_top_ups_leaving_an_outage_and_closing_follow_the_page(sample):
    met = await follow_the_page(sample.data)
    assert met >= {"topped_up", "item_used", "leave_asked", "resumed", "closed", "sealed"}


@pytest.mark.slow
@pytest.mark.parametrize("private", [False, True])
@simulated
async def test_drops_and_sitting_out_follow_the_page(tmp_path, private):
    async with short_hands(tmp_path) as (stack, players):
        _, table, theirs = await seat_three(players, private=private)
        await until(lambda: table.sitting_out, 200)
        await table.come_back()
        await until(lambda: not table.sitting_out)
        await until(lambda: table.sitting_out, 300)
        await stack.restart("table")
        await until(lambda: not table.seating, 400, every_s=1)
        await theirs.leave()
        await asyncio.sleep(60 if private else 330)
    met = await follow_the_page(tmp_path)
    assert met >= {"sat_out", "sat_in", "LEAVE_REASON_ABSENT"}
    assert private or "LEAVE_REASON_IDLE" in met


@simulated
async def test_time_marks_follow_the_page(tmp_path):
    async with virtual_stack(tmp_path) as (stack, players):
        _, (table,) = await seat_all(players, ["Asha"], room="trail-timed")
        await asyncio.sleep(12)
        await stack.restart("table")
        await until(lambda: table.game_view.paused)
        await table.play(trail.Command(resume={}))
        await table.leave()
        await until(lambda: not table.seating)
    assert await follow_the_page(tmp_path) >= {"time_marked", "resumed"}
