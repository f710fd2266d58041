"""Reads packs from docs/pack-format.md alone, to check the specification against real files."""

import ctypes
import io
import math
import struct

import numpy as np
from PIL import Image, ImageOps

BAD, ARRAY, IMAGE_FILE, PIXEL_TILES, INDEXED_JPEG = range(5)

XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
XXH3.argtypes = [ctypes.c_char_p, ctypes.c_size_t]
XXH3.restype = ctypes.c_uint64


def checksum(data):
    return XXH3(data, len(data))


class Fields(io.BytesIO):
    def take(self, layout):
        return struct.unpack("<" + layout, self.read(struct.calcsize("<" + layout)))

    def repeat(self, read_one):
        return [read_one() for _ in range(*self.take("I"))]

    def text(self):
        return self.read(*self.take("I")).decode()


def read_pack(data):
    """Gives the classes, the keys, and each source's (kind, value) pairs; inline has no kind."""
    magic, version, size, stored = struct.unpack_from("<8sIQQ", data)
    assert (magic, version) == (b"\x89HRP\r\n\x1a\n", 1)
    assert checksum(data[28 : 28 + size]) == stored
    fields = Fields(data[28 : 28 + size])
    classes = fields.repeat(fields.text)
    sources = fields.repeat(lambda: read_source(fields))
    (count,) = fields.take("Q")
    keys = [fields.read(length).decode() for length in fields.take(f"{count}I")]
    columns = {}
    for name, dtype, shape, is_inline in sources:
        if is_inline:
            values = np.frombuffer(fields.read(count * math.prod(shape) * dtype.itemsize), dtype)
            columns[name] = [(None, row) for row in values.reshape(count, *shape)]
        else:
            places = [fields.take("QIIQ") for _ in keys]
            columns[name] = [read_record(data, place, dtype, len(shape)) for place in places]
    assert not fields.read()
    return classes, keys, columns


def read_source(fields):
    name, dtype = fields.text(), np.dtype(fields.text())
    shape = fields.repeat(lambda: fields.take("q")[0])
    return name, dtype, shape, fields.take("B")[0]


def read_record(data, place, dtype, rank):
    offset, head_bytes, body_bytes, stored = place
    assert checksum(data[offset : offset + head_bytes]) == stored
    head = Fields(data[offset : offset + head_bytes])
    body = data[offset + head_bytes :][:body_bytes]
    (kind,) = head.take("B")
    if kind == BAD:
        return kind, head.read().decode()
    if kind == IMAGE_FILE:
        return kind, decode(head.read())
    if kind == INDEXED_JPEG:
        return kind, decode(*rebuild_jpeg(head, body))
    shape = head.take(f"{rank}q")
    if kind == ARRAY:
        return kind, np.frombuffer(head.read(), dtype).reshape(shape)
    assert kind == PIXEL_TILES
    height, width = head.take("HH")
    pixels = np.zeros(shape, np.uint8)
    for (row, column), tile in read_tiles(head, body, math.ceil(shape[-2] / height)).items():
        part = pixels[..., row * height :, column * width :][..., :height, :width]
        part[...] = np.frombuffer(tile, np.uint8).reshape(part.shape)
    return kind, pixels


def read_tiles(head, body, rows):
    tiles, start = {}, 0
    for number, (end, stored) in enumerate(struct.iter_unpack("<II", head.read())):
        assert checksum(body[start:end]) % 2**32 == stored
        tiles[number % rows, number // rows] = body[start:end]
        start = end
    assert start == len(body)
    return tiles


def rebuild_jpeg(head, body):
    """Gives a file without Huffman tables, for which libjpeg-turbo takes the standard ones."""
    height, width, mcu_height, mcu_width, components, orientation, spacing = head.take("HH5B")
    tables = [bytes([0x10 + i]) + struct.pack(">64H", *head.take("64H")) for i in range(components)]
    scan = b""
    for (_, column), tile in sorted(read_tiles(head, body, math.ceil(height / mcu_height)).items()):
        mcus = min(32, math.ceil(width / mcu_width) - 32 * column)
        shares_a_byte = struct.unpack_from("<I", tile)[0] > 0
        scan += tile[math.ceil(mcus / spacing) * (4 + 2 * components) + shares_a_byte :]
    luma = 16 * (mcu_width // 8) + mcu_height // 8
    frame = struct.pack(">BHHB", 8, height, width, components)
    start = bytes([components])
    for i in range(components):
        frame += bytes([i + 1, 0x11 if i else luma, i])
        start += bytes([i + 1, 0x11 if i else 0])
    file = b"\xff\xd8"
    for marker, segment in [(0xDB, b"".join(tables)), (0xC1, frame), (0xDA, start + b"\0\x3f\0")]:
        file += struct.pack(">BBH", 0xFF, marker, len(segment) + 2) + segment
    return file + scan.replace(b"\xff", b"\xff\0") + b"\xff\xd9", orientation


def decode(file, orientation=None):
    image = Image.open(io.BytesIO(file))
    if orientation:
        image.getexif()[0x0112] = orientation
    return np.asarray(ImageOps.exif_transpose(image).convert("RGB")).transpose(2, 0, 1)
