"""Small wrong changes to documents and to the bytes of files."""

from copy import deepcopy

from tests.fuzz.messages import ODD_TEXTS

ODD_VALUES = [
    *(None, True, False, 0, -1, 1, 2**31, 2**63, -(2**63) - 1, 10**30, 10**400),
    *(0.5, -0.0, 1e300, float("inf"), float("nan"), "\ud800", "a\udcffb"),
    *([], [[]], [None], [1, "a"], ["\0"], {}, {"": ""}, {"a": {"b": []}}, [{}]),
]


def odd_value(random):
    return deepcopy(random.choice(random.choice((ODD_VALUES, ODD_TEXTS))))


def mutated(document, random):
    """A copy with one value, at any depth, replaced, removed, doubled or put under another key."""
    root = {"": deepcopy(document)}
    parent, key = root, ""
    while isinstance(inner := parent[key], dict | list) and inner and random.random() < 0.9:
        parent, key = (
            inner,
            random.choice(list(inner) if isinstance(inner, dict) else range(len(inner))),
        )
    change = random.choice(("replace", "replace", "replace", "remove", "move"))
    if change == "replace" or parent is root:
        parent[key] = odd_value(random)
    elif change == "remove":
        del parent[key]
    elif isinstance(parent, list):
        parent.append(parent[key])
    else:
        parent[random.choice([*ODD_TEXTS, "\ud800"])] = parent.pop(key)
    return root[""]


def damaged(raw, random):
    """The bytes cut off, or with a few of them changed, lost or added."""
    at = random.randrange(len(raw) + 1)
    return random.choice(
        (
            raw[:at],
            raw[:at] + random.randbytes(1) + raw[at + 1 :],
            raw[:at] + raw[at + random.randint(1, 20) :],
            raw[:at]
            + random.choice((b"\0", b"\xff", b'"', b"[" * 2_000, b"\xed\xa0\x80"))
            + raw[at:],
        )
    )
