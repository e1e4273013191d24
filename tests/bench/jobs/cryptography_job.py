import hashlib

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ed25519
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

chain = b"start"
for _ in range(6000):
    seed = HKDF(hashes.SHA256(), 32, None, b"job").derive(chain)
    key = ed25519.Ed25519PrivateKey.from_private_bytes(seed)
    public = key.public_key().public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    chain = AESGCM(seed).encrypt(seed[:12], key.sign(public), None)
print(hashlib.sha256(chain).hexdigest())
