"""Compress bytes against similar ones, so that what repeats is stored once."""

from collections.abc import Iterable

import zstandard

LEVEL = 3
MAX_WINDOW_LOG = 27  # What a decompressor accepts by default.


def compress(data: bytes, base: bytes = b"") -> bytes:
    # The level's own window and tables would lose sight of the start of a large base.
    bits = min((len(data) + len(base)).bit_length(), MAX_WINDOW_LOG)
    sizes = zstandard.ZstdCompressionParameters.from_level(
        LEVEL, window_log=max(bits, 10), hash_log=max(bits - 2, 10), write_checksum=True
    )
    compressor = zstandard.ZstdCompressor(dict_data=_dictionary(base), compression_params=sizes)
    return compressor.compress(data)


def decompress(delta: bytes, base: bytes | None = None) -> bytes:
    return zstandard.ZstdDecompressor(dict_data=_dictionary(base)).decompress(delta)


def decompress_chain(chain: Iterable[bytes]) -> bytes:
    """The last of these, each of which is compressed against the one before."""
    data = b""
    for delta in chain:
        data = decompress(delta, data)
    return data


def _dictionary(base: bytes | None) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(base, zstandard.DICT_TYPE_RAWCONTENT) if base else None
