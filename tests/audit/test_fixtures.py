"""What the first version stored, which every later one must verify. Add to it; never remake it.

stack.tar.xz holds the table's and the wallet's databases of a stack of real processes, and its
players' receipts.
"""

import os
import tarfile
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"
PINNED = ("--key", FIXTURES / "keys.txt", "--json")


@pytest.fixture
def kept(tmp_path):
    with tarfile.open(FIXTURES / "stack.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    return tmp_path


def test_kept_exports_verify(cardhall):
    report = cardhall("audit", "verify", FIXTURES / "hands", *PINNED).json
    assert (report["verified"], report["voided"], report["failures"]) == (5, 1, [])


def test_a_kept_log_verifies_with_its_receipts_and_its_ledger(cardhall, kept):
    source = ("--data", kept / "data")
    report = cardhall("audit", "verify", *source, "--receipts", kept / "receipts", *PINNED).json
    assert (report["verified"], report["receipts"], report["failures"]) == (4, 8, [])
    reconciliation = cardhall("audit", "ledger", *source, "--json").json
    assert (reconciliation["balanced"], reconciliation["settlements"]) == (True, 2)


def test_a_copy_on_a_medium_that_cannot_be_written_is_read_as_it_lies(cardhall, kept, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)  # even for root
    before = sorted((kept / "data").iterdir())
    assert cardhall("audit", "verify", "--data", kept / "data", *PINNED).json["verified"] == 4
    assert sorted((kept / "data").iterdir()) == before
