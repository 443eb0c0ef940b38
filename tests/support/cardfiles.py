"""Make the files that cards and lorebooks come in."""

import base64
import io
import json
import struct
import zipfile
import zlib


def as_json(value):
    return json.dumps(value, ensure_ascii=False).encode()


def card(name="阿栗", **fields):
    return {"spec": "chara_card_v3", "spec_version": "3.0", "data": {"name": name, **fields}}


def world_info(*entries):
    return {"entries": {str(uid): {"uid": uid, **entry} for uid, entry in enumerate(entries)}}


def chunk(kind, body):
    return struct.pack(">I4s", len(body), kind) + body + struct.pack(">I", zlib.crc32(kind + body))


def card_chunk(value, kind="tEXt", keyword=b"ccv3"):
    text = base64.b64encode(as_json(value))
    body = {
        "tEXt": text,
        "zTXt": b"\0" + zlib.compress(text),
        "iTXt": b"\0\0zh\0\0" + text,
        "iTXt packed": b"\1\0\0\0" + zlib.compress(text),
    }[kind]
    return chunk(kind[:4].encode(), keyword + b"\0" + body)


def png(before=b"", after=b""):
    """One pixel, with chunks before and after it."""
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    pixel = chunk(b"IDAT", zlib.compress(b"\0\0"))
    return b"\x89PNG\r\n\x1a\n" + header + before + pixel + after + chunk(b"IEND", b"")


def archive(data, name="card.json", method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as file:
        file.writestr(name, data)
    return packed.getvalue()
