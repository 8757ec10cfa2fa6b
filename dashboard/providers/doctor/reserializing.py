"""What a JSON parser does to a body: the guesses that undo it, and the signs of it when no guess can."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, islice, permutations, product

from dashboard.providers.doctor.results import Clue
from dashboard.providers.payloads import json_tokens

NUMBER = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?(?:[eE][-+]?\d{1,2})?")
DOTNET_ESCAPES = re.compile(r"[+<>&'`]|[^\x00-\x7e]")
MOST_DECIMALS = 18
LONGEST_REPAIRABLE = 5000
MOST_NUMBERS = 20
MOST_PADDINGS = 10_000
"""Enough for every choice of zeros in three amounts."""
MOST_KEYS = 8
FLOAT_DIGITS = 15
"""A float keeps this many digits or a few more, so a rounded amount has at least as many."""
FEW_KEYS = 3
"""So few are often in alphabetical order by chance."""


def respellings(body: bytes) -> Iterator[bytes]:
    """With other spacing and escapes: first with each number as it is, and then as a parser would leave it."""
    if not (tokens := json_tokens(body)):
        return
    for spelled in _escapings(tokens):
        yield _join(spelled)
        yield _join([f"{token} " if token in ",:" else token for token in spelled])
    document = json.loads(_join(tokens))
    for sort_keys in (False, True):
        for indent, separators in ((None, (",", ":")), (None, None), (2, None), (4, None)):
            yield json.dumps(document, indent=indent, separators=separators, sort_keys=sort_keys).encode()


def repairs(body: bytes, length: int | None) -> Iterator[bytes]:
    """With zeros put back on its amounts, and then with sorted keys in every other order. `length` narrows them."""
    tokens = json_tokens(body) if len(body) <= LONGEST_REPAIRABLE else []

    def padded() -> Iterator[list[str]]:
        every = chain.from_iterable(map(_paddings, _escapings(tokens)))
        return (each for each in every if length in (None, len(_join(each))))

    if tokens:
        yield from map(_join, padded())
    if _is_sorted(keys := _keys(tokens)) and 1 < len(keys) <= MOST_KEYS:
        for each in padded():
            members = [_join(member) for member in _members(each)]
            yield from (b"{%b}" % b",".join(order) for order in permutations(members))


def signs(body: bytes, length: int | None) -> list[Clue]:
    """What suggests that a parser wrote the body. One of the length that was sent has lost nothing."""
    tokens = json_tokens(body)
    keys, resized = _keys(tokens), bool(tokens) and length != len(body.strip())
    found = {
        Clue.SPACING: (resized and _join(tokens) != body.removeprefix(b"\xef\xbb\xbf").strip()),
        Clue.ROUNDED_AMOUNT: resized and any(map(_is_rounded, tokens)),
        Clue.SORTED_KEYS: len(keys) > FEW_KEYS and _is_sorted(keys),
    }
    return [clue for clue, seen in found.items() if seen]


def _join(tokens: list[str]) -> bytes:
    return "".join(tokens).encode(errors="replace")


def _escapings(tokens: list[str]) -> list[list[str]]:
    found = [tokens]
    for style in ("ascii", "utf8", "dotnet"):
        if (spelled := [_respell(token, style) for token in tokens]) not in found:
            found.append(spelled)
    return found


def _respell(token: str, style: str) -> str:
    if not token.startswith('"'):
        return token
    text = json.dumps(json.loads(token), ensure_ascii=style == "ascii")
    return DOTNET_ESCAPES.sub(_escape, text) if style == "dotnet" else text


def _escape(match: re.Match[str]) -> str:
    units = match[0].encode("utf-16-be", errors="replace").hex().upper()
    return "".join(f"\\u{units[start : start + 4]}" for start in range(0, len(units), 4))


def _paddings(tokens: list[str]) -> Iterator[list[str]]:
    """The likeliest come first: the numbers as they are, and then all with the same number of decimals."""
    places = [index for index, token in enumerate(tokens) if NUMBER.fullmatch(token)][:MOST_NUMBERS]
    scales = range(MOST_DECIMALS + 1)
    choices = [[_with_decimals(tokens[index], scale) for scale in scales] for index in places]
    as_given = tuple(tokens[index] for index in places)
    every = chain([as_given], zip(*choices, strict=True), product(*map(dict.fromkeys, choices)))
    for numbers in dict.fromkeys(islice(every, MOST_PADDINGS)):
        padded = tokens.copy()
        for index, number in zip(places, numbers, strict=True):
            padded[index] = number
        yield padded


def _with_decimals(number: str, scale: int) -> str:
    """At least that many, and no exponent. No digit but a trailing zero changes."""
    whole, _, fraction = f"{Decimal(number):f}".partition(".")
    return f"{whole}.{fraction.rstrip('0').ljust(scale, '0')}".rstrip(".")


def _is_rounded(token: str) -> bool:
    if "." not in token or not NUMBER.fullmatch(token):
        return False
    number = Decimal(token)
    return (
        len(number.as_tuple().digits) >= FLOAT_DIGITS
        and Decimal(repr(float(number))).compare_total(number) == 0
    )


def _members(tokens: list[str]) -> list[list[str]]:
    """The tokens of each key of the outermost object, with its value."""
    if tokens[:1] != ["{"] or len(tokens) == 2:
        return []
    members: list[list[str]] = [[]]
    depth = 0
    for token in tokens[1:-1]:
        depth += (token in "{[") - (token in "}]")
        if token == "," and not depth:
            members.append([])
        else:
            members[-1].append(token)
    return members


def _keys(tokens: list[str]) -> list[str]:
    return [json.loads(member[0]) for member in _members(tokens)]


def _is_sorted(keys: list[str]) -> bool:
    return keys in (sorted(keys), sorted(keys, key=str.lower))
