"""Ways to damage a file, each drawn from a seeded generator."""

import io
import json
import re
import zipfile

import numpy as np

WORDS = [
    *("", " ", "\n", "\t", "\0", "\x1b", "\ufeff", "\u2028", "é", "²", "٣", "𝕒", "a" * 300),
    *("0", "1", "-1", "-0", "7", "0.5", "1e308", "1e999", "1e-320", "nan", "99999", "9" * 5_000),
    *"\"'\\/.,;:#*?+-=@%()[]{}<>~|&!",
    *("..", "../", "\\377", "\\ud800", "(\\d+)", "<eps>", "sil", "null", "[2]", "&a [*a]"),
]
BYTES = [b"\0", b"\xff", b"\x7f", b"\1", b"\0" * 4, b"\xff" * 4, b"\xff\xff\xff\x7f", b"\xf0\x7f"]
VALUES = [None, True, -1, 0, 1, 3, 10**30, 0.5, float("nan"), "m", "", [], [0], [[0]], ["m"], {}]


def in_text(content, random):
    pieces = re.findall(r"\w+(?:\.\d+)?|.", content.decode(), re.DOTALL)
    for _ in range(random.choice([1, 1, 2, 4])):
        at = random.randrange(len(pieces) + 1)
        length = random.choice([0, 1, 1, 1, 3, len(pieces)])
        pieces[at : at + length] = [random.choice(random.choice([WORDS, pieces or WORDS]))]
    lines = "".join(pieces).splitlines(keepends=True)
    if lines and random.random() < 0.2:
        lines.insert(random.randrange(len(lines)), random.choice(lines))
    return "".join(lines).encode()


def in_bytes(content, random):
    """Mostly near the start, where the headers are."""
    at = random.randrange(min(len(content), random.choice([50, 250, len(content)])))
    new = random.choice([*BYTES, random.randbytes(1), random.randbytes(2)])
    rest = random.choice([*[at + len(new)] * 4, at, len(content)])
    return content[:at] + new + content[rest:]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def in_json(content, random):
    data = json.loads(content)
    everywhere = list(places(data))
    (holder, key), (other, other_key) = random.choice(everywhere), random.choice(everywhere)
    if random.random() < 0.15:
        del holder[key]
    else:
        holder[key] = random.choice([*VALUES, *[json.loads(json.dumps(other[other_key]))] * 4])
    return json.dumps(data).encode()


def in_array(content, random):
    array = np.load(io.BytesIO(content))
    one_changed = array.copy()
    odd = [np.nan, np.inf, 6e4, -1, 0] if array.dtype.kind == "f" else [-2, -1, 0, 1, 2, 99]
    one_changed.flat[random.randrange(array.size)] = random.choice(odd)
    reshaped = array[:-1], array[..., 1:], array[:0], array[None], array.T, array.flat[0]
    retyped = (array.astype(kind) for kind in (float, int, str))
    np.save(stream := io.BytesIO(), random.choice([*[one_changed] * 6, *reshaped, *retyped]))
    return stream.getvalue()


def in_archive(content, random):
    """A checksum would catch changed bytes, so mostly one entry is changed and packed again."""
    if random.random() < 0.1:
        return in_bytes(content, random)
    with zipfile.ZipFile(io.BytesIO(content)) as file:
        ending = random.choice([".json", ".npy"])
        name = random.choice([each for each in file.namelist() if each.endswith(ending)])
        change = in_json if ending == ".json" else random.choice([in_bytes, *[in_array] * 5])
        return repacked(content, name, change(file.read(name), random))


def repacked(content, name, new):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(stream := io.BytesIO(), "w") as file,
    ):
        for each in old.namelist():
            file.writestr(each, new if each == name else old.read(each))
    return stream.getvalue()
