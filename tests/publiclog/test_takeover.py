"""The public log in a cluster whose sequencer is killed under load."""

import signal

import pytest

from cardhall.backup.stores import opened
from cardhall.chaos.run import bot_load_on, settings_for
from cardhall.stack.local import local_stack
from cardhall.stack.offline_source import open_offline_source
from cardhall.table.cluster.leases import owners
from tests.chaos.checks import FEW
from tests.publiclog.reading import check_extends, covers_all, read_log
from tests.support.waiting import until


@pytest.mark.processes
@pytest.mark.timeout(300)
async def test_another_table_process_goes_on_with_the_same_tree(tmp_path, postgres):
    url = postgres.new_database()
    async with (
        local_stack(
            tmp_path, settings=settings_for(database_url=url), copies={"table": 2}
        ) as stack,
        open_offline_source(tmp_path, url) as source,
        opened("table", tmp_path, url, read_only=True) as db,
        bot_load_on(stack, FEW) as load,
    ):
        names = {endpoint.address: name for name, endpoint in stack.endpoints.items()}

        async def checkpoint_with_leaves():
            checkpoint, _ = await read_log(source)
            return checkpoint if checkpoint.size > 2 else None

        async def sequencer_with_a_peer():
            holders = await owners(db)
            return len(set(holders) - {""}) == 2 and names.get(holders[0])

        await load.wait_for_commands()
        before = await until(checkpoint_with_leaves, every_s=0.2)
        await stack.supervisor.stop([await until(sequencer_with_a_peer)], signal.SIGKILL)
        await load.wait_for_commands()
        await load.finish()
        await until(lambda: covers_all(source), every_s=0.5)
        await check_extends(source, before)
        assert (await read_log(source))[0].size > before.size
