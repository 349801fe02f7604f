"""Image files as messages, encoded without their formats' fixed headers.

An empty colour JPEG is over 2,000 bits, nearly all of which are the same in every JPEG. A file's
code is therefore one byte that names its format, and then only the parts that vary. If the file
that is rebuilt from those has other pixels, the code holds the whole file.
"""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np
from PIL import Image

from .fouls import Foul
from .messages import Message

MAX_BYTES, MAX_SIDE = 2**20, 2048

_SUFFIXES = {"PNG": ".png", "JPEG": ".jpg", "WEBP": ".webp", "PPM": ".pnm"}
# A code's first byte. A JPEG's also gives its layout, and a PNM's its channels and depth.
_WHOLE, _LOSSY_WEBP, _LOSSLESS_WEBP, _PNG, _JPEG, _GREY_PNM, _COLOUR_PNM = 0, 1, 2, 3, 8, 16, 24
_JPEG_LAYOUTS = (("L", 0), ("RGB", 0), ("RGB", 1), ("RGB", 2))  # the mode and the subsampling
_WEBP_CHUNKS = {_LOSSY_WEBP: b"VP8 ", _LOSSLESS_WEBP: b"VP8L"}
_VP8_START = b"\x9d\x01\x2a"


class ImageFile(Message[bytes]):
    """The bytes of a PNG, JPEG, WebP, PGM or PPM file for each episode.

    The image is stretched to the canvas bicubically. A file is charged for these parts:

    - JPEG: 5 bytes for its format, size and quality, and its scan.
    - WebP: 1 byte, and its frame.
    - PNG: 6 bytes, its palette and its compressed pixels.
    - PGM and PPM: 4 bytes, and each sample at the depth of the file's maximum value.

    A file that cannot be rebuilt from those parts is charged whole.
    """

    @staticmethod
    def encode(content: bytes, /) -> bytes:
        image = _open(content)
        pixels = _on_white(image)
        with suppress(Foul, LookupError, ValueError, struct.error):  # it is not laid out as usual
            for code in _short_codes(content, image):
                if _on_white(_open(_rebuild(code))) == pixels:
                    return code
        return bytes([_WHOLE]) + content

    @staticmethod
    def decode(code: bytes, /) -> Image.Image:
        return _on_white(_open(_rebuild(code)))

    @classmethod
    def original(cls, content: bytes, /) -> tuple[str, bytes]:
        return _SUFFIXES[str(_open(content).format)], content


def _open(file: bytes) -> Image.Image:
    """Decode a file, after checking its size and its header against the limits."""
    if not isinstance(file, bytes):
        raise Foul(f"gave an image as {type(file).__name__}, not as the bytes of a file")
    if len(file) > MAX_BYTES:
        raise Foul(f"sent an image file of {len(file):,} bytes, and the limit is {MAX_BYTES:,}")
    too_large = f"sent an image with a side over {MAX_SIDE:,} pixels"
    try:
        image = Image.open(io.BytesIO(file), formats=list(_SUFFIXES))
        if max(image.size) <= MAX_SIDE:
            image.load()
            return image
    except Image.DecompressionBombError as error:
        raise Foul(too_large) from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise Foul("sent an image that does not decode as PNG, JPEG, WebP, PGM or PPM") from error
    raise Foul(too_large)


def _on_white(image: Image.Image) -> Image.Image:
    """Return an image as 8-bit RGB on a white background, without its metadata."""
    if image.mode.startswith("I"):  # 16 bits of grey
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    flat, layer = Image.new("RGB", image.size, "white"), image.convert("RGBA")
    flat.paste(layer, mask=layer)
    return flat


def _short_codes(file: bytes, image: Image.Image) -> Iterator[bytes]:
    """Yield the codes that may stand for a file."""
    size = ((image.width - 1) << 12 | image.height - 1).to_bytes(3)
    if image.format == "WEBP":
        chunks = dict(_webp_chunks(file))
        if frame := chunks.get(b"VP8 "):
            yield bytes([_LOSSY_WEBP]) + frame[:3] + frame[6:]
        else:
            yield bytes([_LOSSLESS_WEBP]) + chunks[b"VP8L"]
    elif image.format == "JPEG":
        quality = _jpeg_qualities()[_first_table(image)]
        scan = file[_scan_start(file) : file.rindex(b"\xff\xd9")]
        for index in reversed(range(len(_JPEG_LAYOUTS))):
            if _JPEG_LAYOUTS[index][0] == image.mode:
                yield bytes([_JPEG + index, *size, quality]) + scan
    elif image.format == "PNG":
        parts = list(_png_chunks(file))
        palette = b"".join(data for name, data in parts if name == b"PLTE")
        pixels = b"".join(data for name, data in parts if name == b"IDAT")
        depth, colour_type = parts[0][1][8:10]
        layout = bytes([depth << 3 | colour_type, (len(palette) // 3 - 1) % 256])
        yield bytes([_PNG, *size]) + layout + palette + pixels
    elif header := re.match(rb"P([56])\s+\d+\s+\d+\s+(\d{1,3})\s", file):
        depth = min(int(header[2]).bit_length(), 8)
        bits = np.unpackbits(np.frombuffer(file, np.uint8, offset=header.end())[:, None], axis=1)
        tag = (_GREY_PNM if header[1] == b"5" else _COLOUR_PNM) + depth - 1
        yield bytes([tag, *size]) + np.packbits(bits[:, -depth:]).tobytes()


def _rebuild(code: bytes) -> bytes:
    """Return the file that a code stands for."""
    tag, body = code[0], code[1:]
    if tag == _WHOLE:
        return body
    if tag in _WEBP_CHUNKS:
        frame = body[:3] + _VP8_START + body[3:] if tag == _LOSSY_WEBP else body
        chunk = _WEBP_CHUNKS[tag] + struct.pack("<I", len(frame)) + frame + bytes(len(frame) % 2)
        return b"RIFF" + struct.pack("<I", len(chunk) + 4) + b"WEBP" + chunk
    width, height = (side + 1 for side in divmod(int.from_bytes(body[:3]), 1 << 12))
    if tag == _PNG:
        return _png_file(width, height, body[3:])
    if tag < _GREY_PNM:
        return _jpeg_header((width, height), body[3], tag - _JPEG) + body[4:] + b"\xff\xd9"
    magic, channels = (5, 1) if tag < _COLOUR_PNM else (6, 3)
    depth, count = tag % 8 + 1, width * height * channels
    bits = np.unpackbits(np.frombuffer(body, np.uint8, offset=3), count=count * depth)
    samples = np.packbits(bits.reshape(count, depth), axis=1) >> 8 - depth
    return b"P%d %d %d %d\n" % (magic, width, height, 2**depth - 1) + samples.tobytes()


def _webp_chunks(file: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 12
    while start + 8 <= len(file):
        name, length = struct.unpack_from("<4sI", file, start)
        yield name, file[start + 8 : start + 8 + length]
        start += 8 + length + length % 2


def _png_chunks(file: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 8
    while start + 8 <= len(file):
        length, name = struct.unpack_from(">I4s", file, start)
        yield name, file[start + 8 : start + 8 + length]
        start += 12 + length


def _png_file(width: int, height: int, body: bytes) -> bytes:
    depth, colour_type = divmod(body[0], 8)
    pixels_start = 2 + 3 * (body[1] + 1) if colour_type == 3 else 2
    chunks = [b"IHDR" + struct.pack(">IIBB3x", width, height, depth, colour_type)]
    if palette := body[2:pixels_start]:
        chunks.append(b"PLTE" + palette)
    chunks += [b"IDAT" + body[pixels_start:], b"IEND"]
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _scan_start(file: bytes) -> int:
    """Return where a JPEG's entropy-coded data begins, after its start-of-scan segment."""
    start, marker = 2, 0
    while marker != 0xFFDA:
        marker, length = struct.unpack_from(">HH", file, start)
        start += 2 + length
    return start


@lru_cache(maxsize=1024)
def _jpeg_header(size: tuple[int, int], quality: int, layout: int) -> bytes:
    """Return the header that libjpeg writes, with the JPEG standard's example tables."""
    (mode, subsampling), file = _JPEG_LAYOUTS[layout], io.BytesIO()
    Image.new(mode, size).save(file, "JPEG", quality=quality, subsampling=subsampling)
    return file.getvalue()[: _scan_start(file.getvalue())]


@cache
def _jpeg_qualities() -> dict[tuple[int, ...], int]:
    """Return the quality to which each of libjpeg's quantisation tables belongs."""
    headers = {quality: _jpeg_header((8, 8), quality, 0) for quality in range(1, 101)}
    return {
        _first_table(Image.open(io.BytesIO(header))): quality for quality, header in headers.items()
    }


def _first_table(jpeg: Image.Image) -> tuple[int, ...]:
    return tuple(vars(jpeg)["quantization"][0])
