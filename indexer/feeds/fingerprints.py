"""Fingerprints of text, so that a feed's memory holds no text itself."""

import hashlib


def fingerprint(*parts: object) -> str:
    joined = "\x1f".join(" ".join(str(part).split()) for part in parts)
    return hashlib.blake2b(joined.encode(errors="replace"), digest_size=8).hexdigest()
