"""A player's program: finishes a fixture's live hands with the first client on its import path.

Usage: python -m tests.compatibility.old_client GATEWAY FIXTURE_FOLDER
"""

import asyncio
import json
import sys
from pathlib import Path

from tests.compatibility.playing import finish_hands, rejoin_all, signed_in


async def main(gateway, folder):
    accounts = json.loads((folder / "expected.json").read_text())["accounts"]
    async with signed_in(gateway, accounts, folder / "receipts") as clients:
        moves = await finish_hands(await rejoin_all(clients))
    modules = [module for name, module in sys.modules.items() if name.startswith("cardhall.")]
    print(json.dumps({"moves": moves, "imported": [module.__file__ for module in modules]}))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], Path(sys.argv[2])))
