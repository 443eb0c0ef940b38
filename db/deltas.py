"""Compress bytes against similar ones, so that what repeats is stored once."""

import zstandard


def compress(data: bytes, base: bytes = b"") -> bytes:
    return zstandard.ZstdCompressor(dict_data=_dictionary(base)).compress(data)


def decompress(delta: bytes, base: bytes = b"") -> bytes:
    return zstandard.ZstdDecompressor(dict_data=_dictionary(base)).decompress(delta)


def _dictionary(base: bytes) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(base, zstandard.DICT_TYPE_RAWCONTENT) if base else None
