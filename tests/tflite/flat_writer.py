"""Writes FlatBuffers.

A table is a dict from a field's place to its value: a NumPy scalar, a NumPy vector, a string, a table or a
list of tables. Whatever refers to something comes before it, since offsets only point forwards.
"""
import struct

import numpy as np


def serialize(root, identifier):
    out = bytearray(4) + identifier
    _refer(out, 0, root)
    return bytes(out)


def _align(out, size, header=0):
    out += bytes(-(len(out) + header) % size)


def _refer(out, place, value):
    write = _table if isinstance(value, dict) else _tables if isinstance(value, list) else _vector
    start = write(out, value)
    out[place:place + 4] = struct.pack("<I", start - place)


def _vector(out, value):
    items = np.frombuffer(value.encode(), np.uint8) if isinstance(value, str) else value
    _align(out, 16, header=4)
    start = len(out)
    out += struct.pack("<I", items.size) + items.tobytes() + b"\0"
    return start


def _tables(out, tables):
    start = _vector(out, np.zeros(len(tables), np.uint32))
    for index, table in enumerate(tables):
        _refer(out, start + 4 + 4 * index, table)
    return start


def _table(out, fields):
    """Every field gets eight bytes, which aligns them all."""
    places = {field: 8 + 8 * index for index, field in enumerate(fields)}
    slots = [places.get(field, 0) for field in range(max(fields, default=-1) + 1)]
    size = 8 + 8 * len(fields)
    _align(out, 2)
    header = len(out)
    out += struct.pack(f"<{2 + len(slots)}H", 4 + 2 * len(slots), size, *slots)
    _align(out, 8)
    start = len(out)
    out += struct.pack("<i", start - header).ljust(size, b"\0")
    for field, value in fields.items():
        place = start + places[field]
        if isinstance(value, np.generic):
            out[place:place + value.itemsize] = value.tobytes()
        else:
            _refer(out, place, value)
    return start
