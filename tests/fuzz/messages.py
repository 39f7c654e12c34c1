"""Messages built from their descriptors: part sense, so that they get deep, and part nonsense."""

import json
import os
from base64 import urlsafe_b64encode

from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message_factory import GetMessageClass

from cardhall.games.cards import PACK

#: For a longer search, or another one.
SEED, ROUNDS = int(os.environ.get("FUZZ_SEED", "1")), int(os.environ.get("FUZZ_ROUNDS", "1"))


def _encoded(value):
    return urlsafe_b64encode(json.dumps(value).encode()).decode()


def _token(header, claims):
    return ".".join(part.rstrip("=") for part in (_encoded(header), _encoded(claims), "c2ln"))


ODD_TEXTS = [
    *("", " ", "\0", "a\0b", "\n", "\r\n", "\t", "\x1b[2J", "\x7f", "\x85", "\u2028", "\ufeff"),
    *("'", '"', "\\", "%", "_", "%s", "{0}", "$1", "?", "*", ">", ".", "a.b", "a/b", "<b>", "=1+1"),
    *("-1", "0", "1e999", "NaN", "9" * 30, "²", "٣", "ß", "İ", "🂡", "\u202eabc", "\U0010ffff"),
    *("e\u0301" * 40, "a" * 64, "a" * 65, "é" * 300, "x" * 5_000, "11H", "JK ", "as", "null", "[]"),
    *("2026-02-30", "0001-01-01", "9999-12-31", "2026-W01-1", "abcd.1.0", "abcd.9" + "9" * 20),
]
#: Protobuf cannot carry a lone surrogate, but the JSON within a token can.
ODD_TOKENS = [
    *(_encoded(key) for key in ([], [1], ["a"], [-1], [2**63 - 1], [-(2**63) + 1], [2**63], [0])),
    *(_encoded(key) for key in (["\ud800"], ["\0"], [1, "a"], [2**63 - 1, ""], ["a", 1], [1, 1])),
    *(_encoded(key) for key in (["a", "a"], [1.5], [None], {"a": 1}, "ab", 7, [1, "a", 1])),
    *(_token({"alg": "HS256", "kid": kid}, {}) for kid in ("\ud800", 1, [], "player-token-key")),
    _token({"alg": "none"}, {"sub": "\ud800"}),
    _token([], []),
]
_INTEGER_BITS = {
    Field.CPPTYPE_INT32: (-(2**31), 2**31 - 1),
    Field.CPPTYPE_INT64: (-(2**63), 2**63 - 1),
    Field.CPPTYPE_UINT32: (0, 2**32 - 1),
    Field.CPPTYPE_UINT64: (0, 2**64 - 1),
}
_DEPTH_MAX = 5


class Fuzzer:
    def __init__(self, random):
        self.random = random
        #: Values that make sense, by field name. The "Any" entry lists descriptors.
        self.sense = {"card": PACK, "cards": PACK, "target_card": PACK, "cell": range(20)}

    def message(self, descriptor):
        """Some messages are almost right, and some are wholly wrong."""
        self._oddness = self.random.choice((0.05, 0.2, 0.2, 0.6))
        message = GetMessageClass(descriptor)()
        if self.random.random() < 0.97:
            self._fill(message, 0)
        if self.random.random() < 0.05:
            message.MergeFromString(b"\xf8\x07\x01")  # a field of some later version
        return message

    def _odd(self):
        return self.random.random() < self._oddness

    def _fill(self, message, depth):
        descriptor, random = message.DESCRIPTOR, self.random
        if descriptor.full_name == "google.protobuf.Any":
            self._fill_any(message, depth)
            return
        chosen = {random.choice(list(oneof.fields)).name for oneof in descriptor.oneofs}
        for field in descriptor.fields:
            left_out = field.containing_oneof and field.name not in chosen
            if left_out or depth > _DEPTH_MAX or (self._odd() and random.random() < 0.4):
                continue
            place = getattr(message, field.name)
            if field.is_repeated:
                for _ in range(random.choice((0, 1, 2, 3, 14, 300 if not depth else 5))):
                    if field.message_type:
                        self._fill(place.add(), depth + 1)
                    else:
                        place.append(self._value(field))
            elif field.message_type:
                place.SetInParent()
                self._fill(place, depth + 1)
            else:
                setattr(message, field.name, self._value(field))

    def _fill_any(self, packed, depth):
        inner = GetMessageClass(self.random.choice(self.sense["Any"]))()
        self._fill(inner, depth + 1)
        packed.Pack(inner)
        if self._odd() and self.random.random() < 0.3:
            packed.type_url = self.random.choice(ODD_TEXTS)
        elif self._odd() and self.random.random() < 0.3:
            packed.value = self.random.randbytes(self.random.randrange(12))

    def _value(self, field):
        random, odd = self.random, self._odd()
        if not odd and field.name in self.sense:
            return random.choice(self.sense[field.name])
        if field.enum_type:
            known = [value.number for value in field.enum_type.values]
            return random.choice((-1, max(known) + 1, 2**31 - 1, -(2**31)) if odd else known)
        if field.cpp_type in _INTEGER_BITS:
            least, most = _INTEGER_BITS[field.cpp_type]
            extremes = (least, least + 1, max(least, -1), most, most - 1, most // 2, most // 10**6)
            return random.choice(extremes if odd else (0, 0, 1, 2, 3, 100))
        if field.type == Field.TYPE_BYTES:
            return random.randbytes(random.choice((0, 1, 31, 33, 2_000)) if odd else 32)
        if field.type == Field.TYPE_STRING:
            if field.name.endswith("token"):
                return random.choice(ODD_TOKENS + ODD_TEXTS[:9]) if random.random() < 0.5 else ""
            return random.choice(ODD_TEXTS) if odd else f"w{random.getrandbits(96):024x}"
        if field.type == Field.TYPE_BOOL:
            return random.random() < 0.5
        return random.choice((0.0, -1.0, 1e308, float("nan"), float("inf")))
