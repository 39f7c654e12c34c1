"""Commands that start a stack of their own leave the operator's real one alone."""

import select
import socket

import pytest

from tests.support.commands import cardhall


@pytest.mark.processes
@pytest.mark.parametrize(
    "command",
    [
        ("demo", "--hands", 1),
        ("bench", "--tables", 1, "--seconds", 1),
        ("chaos", "--kills", 1),
    ],
    ids=lambda command: command[0],
)
def test_the_environment_cannot_point_a_scratch_stack_at_real_data(tmp_path, command):
    real = tmp_path / "real"
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        (config := tmp_path / "real.toml").write_text(
            f'database_url = "postgresql://{address}/real"\nsecrets = "{real}"\n'
        )
        done = cardhall(
            *command,
            CARDHALL_CONFIG=str(config),
            CARDHALL_DATABASE_URL=f"postgresql://{address}/real",
            cardhall_nats_url=f"nats://{address}",
            CARDHALL_SECRETS=str(real),
            CARDHALL_DATA=str(real),
        )
        assert select.select([server], [], [], 0)[0] == []
    assert done.returncode == 0, done.stdout + done.stderr
    assert not real.exists()
