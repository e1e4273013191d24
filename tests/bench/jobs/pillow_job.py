import hashlib
import io

from PIL import Image, ImageFilter

picture = Image.effect_mandelbrot((1200, 900), (-2, -1.2, 1, 1.2), 60).convert("RGB")
for angle in range(0, 80, 10):
    changed = picture.rotate(angle, Image.Resampling.BICUBIC).filter(ImageFilter.GaussianBlur(2)).resize((900, 675))
    for kind in ("WEBP", "JPEG"):
        changed.save(file := io.BytesIO(), kind)
        print(hashlib.sha256(Image.open(file).tobytes()).hexdigest()[:12])
