"""Sensor readings are smoothed, ranked and packed for storage."""

import zlib

import numpy as np


def main() -> None:
    random = np.random.default_rng(1)
    checksum = 0
    for _ in range(40):
        readings = np.cumsum(random.normal(size=400_000))
        spectrum = np.fft.rfft(readings)
        spectrum[2000:] = 0
        noise = readings - np.fft.irfft(spectrum)
        levels = np.digitize(noise, np.quantile(noise, np.linspace(0, 1, 65)[1:-1])).astype(np.uint8)
        packed = zlib.compress(levels.tobytes())
        checksum = zlib.crc32(zlib.decompress(packed), checksum + len(packed))
    print(checksum)


if __name__ == "__main__":
    main()
