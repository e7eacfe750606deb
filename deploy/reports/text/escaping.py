"""Users' text, made safe for a terminal."""

ERASE_LINE = "\r\x1b[K"

# Control characters move the cursor or start escape sequences; the rest break or reorder lines.
UNSAFE = [*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in UNSAFE if chr(code) not in "\n\t"}


def plain(text: str) -> str:
    """`text` with its control characters spelled out. Line feeds and tabs stay."""
    return text.replace("\r\n", "\n").translate(_ESCAPES)
