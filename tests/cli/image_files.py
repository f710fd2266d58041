"""Image files of every kind: Pillow's, and those that it can read but not write."""

import io
import itertools
import struct
import zlib

import numpy as np
from pictures import picture
from PIL import Image


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def bmp(width, height, bits, data, *, coding=0, tables=b"", header_bytes=40):
    """`tables` is what follows the 40 usual bytes of the header: masks, or a palette."""
    header = struct.pack("<IiiHHI20x", header_bytes, width, height, 1, bits, coding)
    if header_bytes == 12:
        header = struct.pack("<IHHHH", 12, width, height, 1, bits)
    offset = 14 + len(header) + len(tables)
    return b"BM" + struct.pack("<I4xI", offset + len(data), offset) + header + tables + data


def bmp_rows(array):
    rows = (row.tobytes() for row in array[::-1])
    return b"".join(row + bytes(-len(row) % 4) for row in rows)


def png_chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def tiff(samples, photometric, *, tile=None, planar=False, order="<", tags=None):
    """An uncompressed TIFF of (height, width, samples), with the pixels at its end."""
    height, width, count = samples.shape
    down, across = tile or (5, width)
    if tile:
        samples = np.pad(samples, [(0, -height % down), (0, -width % across), (0, 0)])
    stored = samples.astype(samples.dtype.newbyteorder(order))
    planes = np.split(stored, count, axis=2) if planar else [stored]
    corners = itertools.product(planes, range(0, height, down), range(0, width, across))
    blocks = [plane[y : y + down, x : x + across].tobytes() for plane, y, x in corners]
    sizes = [len(block) for block in blocks]
    starts = [2048 + sum(sizes[:number]) for number in range(len(blocks))]
    fields = {256: [width], 257: [height], 258: [8 * samples.itemsize] * count}
    fields |= {262: [photometric], 277: [count], 284: [2 if planar else 1]}
    if tile:
        fields |= {322: [across], 323: [down], 324: starts, 325: sizes}
    else:
        fields |= {273: starts, 278: [down], 279: sizes}
    fields |= tags or {}

    head = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HIH", 42, 8, len(fields))
    lists = b""
    for tag, values in sorted(fields.items()):
        value = values[0] if len(values) == 1 else 256 + len(lists)
        head += struct.pack(f"{order}HHII", tag, 4, len(values), value)
        lists += struct.pack(f"{order}{len(values)}I", *values) if len(values) > 1 else b""
    return (head.ljust(256, b"\0") + lists).ljust(2048, b"\0") + b"".join(blocks)


def big_tiff(grey):
    height, width, _ = grey.shape
    fields = {256: width, 257: height, 258: 8, 262: 1, 273: 256, 278: height, 279: grey.size}
    head = b"II" + struct.pack("<HHHQQ", 43, 8, 0, 16, len(fields))
    head += b"".join(struct.pack("<HHQQ", tag, 4, 1, value) for tag, value in fields.items())
    return head.ljust(256, b"\0") + grey.tobytes()


def written_by_pillow():
    """Files by name, which Headrace must decode as Pillow does."""
    color = picture(21, 35)
    with_alpha = color.convert("RGBA")
    with_alpha.putalpha(picture(21, 35).getchannel(1))
    modes = {"1": color.convert("1"), "L": color.convert("L"), "P": color.quantize(200)}
    modes |= {"RGB": color, "RGBA": with_alpha}
    files = {}
    for mode, image in modes.items():
        files |= {f"{mode}.{kind}": saved(image, kind) for kind in ["png", "bmp", "tiff"]}
    for mode in ["1", "L", "RGB"]:
        files[f"{mode}.pnm"] = saved(modes[mode], "ppm")
    for mode in ["LA", "CMYK"]:
        files[f"{mode}.tiff"] = saved(with_alpha.convert(mode), "tiff")
    for coding in ["tiff_lzw", "tiff_adobe_deflate", "packbits", "jpeg"]:
        files[f"{coding}.tiff"] = saved(color, "tiff", compression=coding)
    frames = {"save_all": True, "append_images": [color.rotate(180)]}
    return files | {
        "ycbcr.tiff": saved(color.convert("YCbCr"), "tiff", compression="jpeg"),
        "fax.tiff": saved(modes["1"], "tiff", compression="group4"),
        "pages.tiff": saved(color, "tiff", **frames),
        "plain.gif": saved(modes["P"], "gif", interlace=False),
        "interlaced.gif": saved(modes["P"], "gif", interlace=True, transparency=3),
        "frames.gif": saved(color, "gif", **frames),
        "frames.png": saved(color, "png", **frames),
        "lossy.webp": saved(color, "webp"),
        "lossless.webp": saved(color, "webp", lossless=True),
        "alpha.webp": saved(with_alpha, "webp"),
        "frames.webp": saved(color, "webp", **frames),
        "baseline.jpg": saved(color, "jpeg"),
        "grey.jpg": saved(modes["L"], "jpeg"),
        "cmyk.jpg": saved(color.convert("CMYK"), "jpeg"),
        "444.jpg": saved(color, "jpeg", subsampling=0),
        "progressive.jpg": saved(color, "jpeg", progressive=True),
    }


def built_bmps():
    rgb = np.asarray(picture(21, 35))
    palette = np.random.default_rng(1).integers(0, 256, (16, 4), np.uint8)
    colors, table = palette[:, 2::-1], palette.tobytes()
    # A run, some single pixels, the row's end, a jump to the last row, a run and the end.
    runs8 = bytes([2, 5, 0, 3, 1, 2, 3, 0, 0, 0, 0, 2, 1, 1, 3, 7, 0, 1])
    runs4 = bytes([2, 0x55, 0, 3, 0x12, 0x30, 0, 0, 0, 2, 1, 1, 3, 0x77, 0, 1])
    drawn = colors[np.array([[0, 7, 7, 7, 0], [0, 0, 0, 0, 0], [5, 5, 1, 2, 3]])]
    indices = rgb[..., 0] % 16
    red, green, blue = rgb.astype("<u4").transpose(2, 0, 1)
    packed16 = bmp_rows((red >> 3 << 11 | green >> 2 << 5 | blue >> 3).astype("<u2"))
    levels = np.dstack([(red >> 3) * 255 // 31, (green >> 2) * 255 // 63, (blue >> 3) * 255 // 31])
    masks16 = struct.pack("<3I", 0xF800, 0x07E0, 0x001F)
    packed32 = bmp_rows(red << 2 | green << 22 | blue << 12)
    masks32 = struct.pack("<3I72x", 0x3FF, 0x3FF << 20, 0x3FF << 10)
    core = bmp(35, 21, 8, bmp_rows(indices), tables=palette[:, :3].tobytes(), header_bytes=12)
    return {
        "runs8.bmp": (bmp(5, 3, 8, runs8, coding=1, tables=table), drawn),
        "runs4.bmp": (bmp(5, 3, 4, runs4, coding=2, tables=table), drawn),
        "os2.bmp": (core, colors[indices]),
        "top-down.bmp": (bmp(35, -21, 24, bmp_rows(rgb[::-1, :, ::-1])), rgb),
        "565.bmp": (bmp(35, 21, 16, packed16, coding=3, tables=masks16), levels),
        "10-bit.bmp": (bmp(35, 21, 32, packed32, coding=3, tables=masks32, header_bytes=124), rgb),
    }


def built_by_hand():
    """Files by name, each with its pixels as (height, width, 3)."""
    rgb = np.asarray(picture(21, 35))
    grey = rgb[..., :1]
    deep = rgb.astype(np.uint16) << 8 | 0xFF  # Rounding would give one more.
    text = " ".join(map(str, rgb.ravel())).encode()
    jpeg = saved(picture(21, 35), "jpeg")
    decoded = np.asarray(Image.open(io.BytesIO(jpeg)))
    gif = bytearray(saved(picture(21, 35).quantize(9), "gif", transparency=2))
    frame = gif.index(b",\0\0\0\0\x23\0\x15\0")
    gif[frame + 1], gif[frame + 3] = 4, 7
    return built_bmps() | {
        "tiles.tiff": (tiff(rgb, 2, tile=(16, 16)), rgb),
        "planes.tiff": (tiff(rgb, 2, planar=True), rgb),
        "deep-planes-in-tiles.tiff": (tiff(deep, 2, tile=(16, 32), planar=True), rgb),
        "big-endian.tiff": (tiff(deep, 2, order=">"), rgb),
        "big.tiff": (big_tiff(grey), grey),
        "white-is-zero.tiff": (tiff(grey, 0), 255 - grey),
        "private-tag.tiff": (tiff(rgb, 2, tags={60000: [1]}), rgb),
        "text.ppm": (b"P3 # made by hand\n35 21\n255\n" + text, rgb),
        "text.pgm": (b"P2\n3 1 15\n0 5 15\n", np.array([[[0], [85], [255]]])),
        "text.pbm": (b"P1\n3 1\n10 1\n", np.array([[[0], [255], [0]]])),
        "deep.ppm": (b"P6 35 21 65535\n" + deep.astype(">u2").tobytes(), rgb),
        "offset.gif": (bytes(gif), np.asarray(Image.open(io.BytesIO(gif)).convert("RGB"))),
        "no-jfif.jpg": (jpeg[:2] + jpeg[20:], decoded),
        "stray-bytes.jpg": (jpeg[:20] + b"stray\xff\0" + jpeg[20:] + b"more", decoded),
    }
