"""Remove stripes from a picture with a notch filter in the frequency domain.

    python examples/filter_image.py filtered.png --size 600

It draws a fractal and spoils it with two sets of stripes. Each set is a pair of spikes in the spectrum, which the
filter finds and cuts out. The PNG shows the spoiled picture, its spectrum and the result, side by side.
"""

import argparse
import struct
import zlib
from pathlib import Path

import krnl

STEPS = 40  # Of the fractal.
STRIPES = ((0.21, 0.08), (-0.05, 0.3))  # In cycles a pixel, down and across.
LOWEST = 0.1  # The picture itself is strongest below this frequency, so no spike is sought there.
SPIKE = 12  # A spike is so many times the mean amplitude of the other frequencies.


def fractal(size: int) -> krnl.Array:
    """A Julia set, as the share of the steps for which each point stays near 0."""
    axis = krnl.linspace(-1.5, 1.5, size, dtype="f32")
    z, steps = axis + 1j * axis[:, None], krnl.zeros((size, size), "f32")
    for _ in range(STEPS):
        stays = abs(z) < 2
        z = krnl.where(stays, z * z + (-0.8 + 0.156j), z)
        steps += stays
    return steps / STEPS


def striped(picture: krnl.Array) -> krnl.Array:
    size = len(picture)
    phase = krnl.arange(size, dtype="f32") * (2 * krnl.pi / size)
    for down, across in STRIPES:
        picture = picture + 0.25 * krnl.sin(round(down * size) * phase[:, None] + round(across * size) * phase)
    return picture


def without_stripes(picture: krnl.Array) -> krnl.Array:
    rows, columns = picture.shape
    spectrum = krnl.fft.rfft2(picture)
    is_high = krnl.hypot(krnl.fft.fftfreq(rows, dtype="f32")[:, None], krnl.fft.rfftfreq(columns, dtype="f32")) > LOWEST
    amplitude = abs(spectrum) * is_high
    return krnl.fft.irfft2(krnl.where(amplitude > SPIKE * amplitude.mean(), 0, spectrum), picture.shape)


def log_spectrum(picture: krnl.Array) -> krnl.Array:
    levels = krnl.log1p(abs(krnl.fft.fftshift(krnl.fft.fft2(picture))))
    return levels / levels.max()


def save_png(path: Path, picture: krnl.Array) -> None:
    """Save values from 0 to 1 as shades of grey. Each row of a PNG starts with a byte that names its filter."""
    rows = krnl.pad(krnl.round(krnl.clip(picture, 0, 1) * 255).astype("u8"), ((0, 0), (1, 0)))
    header = struct.pack(">2I5B", picture.shape[1], picture.shape[0], 8, 0, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows.numpy().tobytes()), b"IEND")
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path, nargs="?", default=Path("filtered.png"), help="the PNG to write")
    parser.add_argument("--size", type=int, default=600, help="the pixels of a side")
    options = parser.parse_args()

    clean = fractal(options.size)
    spoiled = striped(clean)
    restored = without_stripes(spoiled)
    for name, picture in (("spoiled", spoiled), ("filtered", restored)):
        print(f"RMS error of the {name} picture: {(picture - clean).std().item():.4f}")
    save_png(options.path, krnl.hstack([spoiled, log_spectrum(spoiled), restored]))


if __name__ == "__main__":
    main()
