"""docs/verifying.md, followed as a stranger would: with none of Cardhall's own functions."""

import json
import re
import struct
from base64 import b64decode
from hashlib import sha256, shake_256
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

PAGE = Path(__file__).parents[2] / "docs" / "verifying.md"
HANDS = Path(__file__).parent / "fixtures" / "hands"
RANKS, SUITS = ["A", *map(str, range(2, 11)), "J", "Q", "K"], "SHCD"
PACK = [rank + suit for suit in SUITS for rank in RANKS]
RUMMY_DECK = [*PACK, *PACK, *["JK"] * 4]


def framed(*fields):
    encoded = [field.encode() if isinstance(field, str) else field for field in fields]
    return b"".join(struct.pack(">I", len(field)) + field for field in encoded)


class Stream:
    def __init__(self, hand_id, seed, entropies, label):
        material = framed("cardhall/chance/1", hand_id, seed, *entropies) + framed(label)
        self.words = iter(struct.unpack(">256I", shake_256(material).digest(1024)))

    def below(self, n):
        return next(word for word in self.words if word < 2**32 - 2**32 % n) % n

    def choice(self, options):
        return options[self.below(len(options))]

    def shuffle(self, cards):
        cards = list(cards)
        for i in reversed(range(1, len(cards))):
            j = self.below(i + 1)
            cards[i], cards[j] = cards[j], cards[i]
        return cards


class Hand:
    def __init__(self, path):
        self.file = json.loads(path.read_text())
        self.id, self.records = self.file["hand_id"], self.file["records"]
        self.events = [event for record in self.records for event in record["events"]]
        self.seed = bytes.fromhex(self.records[0]["act"]["open_hand"]["seed"])
        self.entropies = [bytes.fromhex(each) for each in self.all("dealt")[0]["entropies"]]

    def all(self, kind):
        return [event[kind] for event in self.events if kind in event]

    def played(self, kind):
        return [event[kind] for event in self.all("game") if kind in event]

    def stream(self, label):
        return Stream(self.id, self.seed, self.entropies, label)


def test_the_vectors_on_the_page_follow_from_its_definitions():
    hand_id, seed, entropy = "h_example", bytes(range(128)), b"\xaa" * 32
    key = Ed25519PrivateKey.from_private_bytes(b"\1" * 32)
    public = key.public_key().public_bytes_raw()
    commitment = sha256(framed("cardhall/seed/1", hand_id, seed)).digest()
    words, large, wild, dealer, deck = (
        Stream(hand_id, seed, [entropy, b""], label)
        for label in ("deck", "deck", "wild", "dealer", "deck")
    )
    printed = re.findall(r"\| `([^`]+)` \|$", PAGE.read_text().split("## Test vectors")[1], re.M)
    assert printed == [
        framed("ab", "", "c").hex(),
        commitment.hex(),
        sha256(framed("cardhall/entropy/1", hand_id, "p_example", entropy)).hexdigest(),
        public.hex(),
        sha256(public).digest()[:8].hex(),
        key.sign(framed("cardhall/commitment/1", hand_id, commitment)).hex(),
        key.sign(framed("cardhall/seal/1", hand_id, b"\xbb" * 32)).hex(),
        " ".join(str(next(words.words)) for _ in range(6)),
        " ".join(str(large.below(2**31 + 1)) for _ in range(3)),
        wild.choice(RANKS),
        str(dealer.below(2)),
        " ".join(deck.shuffle(RUMMY_DECK)[:13]),
    ]


@pytest.mark.parametrize("path", sorted(HANDS.iterdir()), ids=lambda path: path.stem)
def test_real_hands_are_chained_committed_and_signed_as_the_page_says(path):
    hand = Hand(path)
    hashes = [sha256(b64decode(body)).hexdigest() for body in hand.file["stored"]]
    assert [record["previous_hash"] for record in hand.records[1:]] == hashes[:-1]
    (opened,), (seal,), (shown,) = map(hand.all, ("hand_opened", "sealed", "commitments_shown"))
    commitment = sha256(framed("cardhall/seed/1", hand.id, hand.seed)).digest()
    assert opened["commitment"] == commitment.hex()
    assert shown["commitments"] == [
        sha256(framed("cardhall/entropy/1", hand.id, seat["player"]["id"], entropy)).hexdigest()
        for seat, entropy in zip(opened["seats"], hand.entropies, strict=True)
    ]
    keys = {key["id"]: bytes.fromhex(key["public_key"]) for key in hand.file["keys"]}
    for signed, statement in (
        (opened, framed("cardhall/commitment/1", hand.id, commitment)),
        (seal, framed("cardhall/seal/1", hand.id, bytes.fromhex(hashes[-2]))),
    ):
        key = Ed25519PublicKey.from_public_bytes(keys[signed["key_id"]])
        key.verify(bytes.fromhex(signed["signature"]), statement)


def test_an_exported_hand_keeps_to_version_1_and_its_proof_is_as_the_page_says(
    cardhall, grown, tmp_path
):
    cardhall("audit", "export", "--data", grown.data, "--out", tmp_path, "--proofs")
    paths, released = (
        sorted(tmp_path.glob("*.json")),
        json.loads((HANDS / "rummy.json").read_text()),
    )
    assert paths
    for path in paths:
        file = json.loads(path.read_text())
        assert (file.keys(), file["version"]) == (released.keys(), 1)
        proof, text, signed = path.with_suffix(".tlog-proof").read_text("utf-8").split("\n\n")
        header, extra, index, *siblings = proof.split("\n")
        assert header == "c2sp.org/tlog-proof@v1"
        key = Ed25519PublicKey.from_public_bytes(b64decode(extra.removeprefix("extra ")))
        key.verify(b64decode(signed.split()[2])[4:], f"{text}\n".encode())
        _, size, root = text.split("\n")
        last_record = sha256(b64decode(file["stored"][-1])).digest()
        node = sha256(b"\0" + framed("cardhall/leaf/hand/1", file["hand_id"], last_record)).digest()
        at, last = int(index.removeprefix("index ")), int(size) - 1
        for sibling in map(b64decode, siblings):
            while at == last and at % 2 == 0:  # it has no sibling at this level
                at, last = at // 2, last // 2
            node = sha256(b"\1" + (sibling + node if at % 2 else node + sibling)).digest()
            at, last = at // 2, last // 2
        assert node == b64decode(root)


def test_rummy_is_dealt_as_the_page_says():
    hand = Hand(HANDS / "rummy-voided.json")
    (dealt,), deck = hand.played("dealt"), hand.stream("deck").shuffle(RUMMY_DECK)
    assert dealt["wild_rank"] == hand.stream("wild").choice(RANKS)
    assert dealt["dealer"] == hand.stream("dealer").below(3)
    for step in range(3):
        assert dealt["hands"][(dealt["dealer"] + step) % 3]["cards"] == deck[step:39:3]
    assert dealt["stock"] == deck[39:]


def test_thirty_point_is_dealt_as_the_page_says():
    hand = Hand(HANDS / "thirty.json")
    (dealt,) = hand.played("dealt")
    hidden = [hand.stream(f"hidden/{s}").shuffle(r + s for r in RANKS)[:3] for s in "SHC"]
    deck = hand.stream("deck").shuffle(c for c in PACK[:39] if all(c not in h for h in hidden))
    for number, seat in enumerate(dealt["seats"]):
        assert seat["hidden"] == [cards[(number + 1) % 3] for cards in hidden]
        assert seat["hand"] == deck[4 * number : 4 * number + 4]
    assert (dealt["first_seat"], dealt["draw_pile"]) == (hand.stream("first").below(3), deck[12:])


def test_suit_trail_draws_as_the_page_says():
    hand = Hand(HANDS / "trail.json")
    drawn = [each["suit"] for each in hand.played("started") + hand.played("drew")]
    assert drawn == [hand.stream(f"card/{move}").choice(SUITS) for move in range(len(drawn))]
    assert hand.played("joker_placed")[0]["suit"] == hand.stream("joker/0").choice(SUITS)
    others = SUITS.replace(drawn[6], "")  # the bot redraws after five moves
    assert hand.played("redrew")[0]["suit"] == hand.stream("redraw/0").choice(others)
