"""Facts reach the bus in order and as stored, whether from memory or from the log."""

import asyncio

import pytest

from cardhall.api.table.v1.log_pb2 import Fact
from cardhall.api.table.v1.table_pb2 import ReadFactsRequest
from cardhall.runtime import rpc
from cardhall.runtime.events.fact_follower import FACTS_SUBJECT
from cardhall.runtime.shards import SHARDS
from cardhall.table.publisher import Publisher
from tests.runtime.test_facts import keep_settling
from tests.support.waiting import simulated
from tests.table.harness import TABLE, table_service
from tests.table.test_watching import listen


async def assert_all_stored_are_published_once(harness, heard):
    stored, after = [], [0] * SHARDS
    while page := (await harness.tables.read_facts(ReadFactsRequest(after=after))).facts:
        stored += page
        for fact in page:
            after[fact.shard] = fact.number
    await asyncio.sleep(2.5)
    assert len(stored) > 50
    for shard in range(SHARDS):
        subject = f"{FACTS_SUBJECT}.{shard}"
        published = [Fact.FromString(each.body) for each in heard if each.subject == subject]
        assert published[: after[shard]] == [fact for fact in stored if fact.shard == shard]


@pytest.mark.slow
@simulated
async def test_facts_of_a_time_without_the_bus_are_published_afterwards(tmp_path, monkeypatch):
    async def down(envelopes):
        raise rpc.unavailable("NATS")

    async with table_service(tmp_path) as harness:
        heard = listen(harness)
        await keep_settling(harness)
        with monkeypatch.context() as outage:
            outage.setattr(harness.stack.bus, "publish", down)
            await harness.sit("meera")
            await asyncio.sleep(3)
        await assert_all_stored_are_published_once(harness, heard)


@pytest.mark.slow
@simulated
async def test_a_fact_that_only_the_log_has_is_published_while_others_flow(tmp_path, monkeypatch):
    note = Publisher.note

    def overlook_one_table(relay, batch):
        batch.facts = [fact for fact in batch.facts if fact.table.id != TABLE]
        note(relay, batch)

    monkeypatch.setattr(Publisher, "note", overlook_one_table)
    async with table_service(tmp_path) as harness:
        heard = listen(harness)
        await keep_settling(harness)
        await harness.sit("meera")
        await asyncio.sleep(1)
        await assert_all_stored_are_published_once(harness, heard)
