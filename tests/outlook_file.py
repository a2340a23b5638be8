"""Writes a small .msg file, after Microsoft's [MS-CFB] and [MS-OXMSG]. No library writes one."""

import struct
from datetime import datetime

END, FREE, TABLE = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD
SUBJECT, SENDER, SENT, TO, BODY, HTML = 0x37, 0xC1A, 0x39, 0xE04, 0x1000, 0x1013
CLASS, CODE_PAGE = 0x1A, 0x3FDE


def outlook_file(properties):
    streams, listed = {}, bytes(32)
    for number, value in properties.items():
        if isinstance(value, datetime):
            kind, stored = 0x40, int((value - datetime(1601, 1, 1)).total_seconds()) * 10**7
        elif isinstance(value, int):
            kind, stored = 0x03, value
        else:
            kind = 0x1F if isinstance(value, str) else 0x102
            content = value.encode("utf-16-le") if isinstance(value, str) else value
            streams[f"__substg1.0_{number:04X}{kind:04X}"], stored = content, len(content)
        listed += struct.pack("<HHIQ", kind, number, 6, stored)
    return compound_file(streams | {"__properties_version1.0": listed})


def compound_file(streams):
    """Each stream is under 4,096 bytes, so all of them lie in the root's small sectors."""
    small, small_table, entries = b"", [], []
    for at, (name, content) in enumerate(streams.items(), 1):
        start = chain(small_table, len(content), 64)
        small += padded(content, 64)
        following = at + 1 if at < len(streams) else FREE
        entries.append(entry(name, 2, following, FREE, start, len(content)))
    table = [TABLE]
    table_start = chain(table, 4 * len(small_table), 512)
    table_size = len(table) - 1
    directory_start = chain(table, 128 * (len(entries) + 1), 512)
    root = entry("Root Entry", 5, FREE, 1, chain(table, len(small), 512), len(small))
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x10I",
        *(0x3E, 3, 0xFFFE, 9, 6, 0, 1, directory_start, 0, 4096),
        *(table_start, table_size, END, 0, 0),
    )
    parts = [padded(each, 512, b"\xff") for each in (header, packed(table), packed(small_table))]
    return b"".join([*parts, padded(root + b"".join(entries), 512), padded(small, 512)])


def chain(table, size, sector):
    start, count = len(table), -(-size // sector)
    table += [*range(start + 1, start + count), END][:count]
    return start if count else END


def entry(name, kind, following, first_within, start, size):
    spelt = name.encode("utf-16-le")
    links = FREE, following, first_within
    return struct.pack("<64sHBB3I36xIQ", spelt, len(spelt) + 2, kind, 1, *links, start, size)


def packed(table):
    return struct.pack(f"<{len(table)}I", *table)


def padded(content, size, filler=b"\0"):
    return content + filler * (-len(content) % size)
