"""A model's namespace and module get an underscore where its name is taken in that language."""

import sys
from functools import cache
from pathlib import Path

from treegen.model.identifiers import is_field_name

# Those that are built into some port or come with it, and the two files that a board runs itself.
_MICROPYTHON_MODULES = """
    alif ble bluetooth board btree cryptolib deflate dht ds18x20 esp esp32 espnow ffi framebuf jni
    js jsffi lwip machine microbit micropython mimxrt mip music neopixel network nrf ntptime onewire
    openamp pyb renesas requests rp2 samd spiflash stm tls uasyncio ubluepy uctypes vfs webrepl
    websocket wipy zephyr zsensor
    boot main
"""


def namespace(name: str) -> str:
    is_keyword = name.islower() and not is_field_name(name)
    return f"{name}_" if is_keyword or name in _cpp_globals() else name


def module_name(name: str) -> str:
    """A built-in module would be imported in its place, and any other would be hidden by it."""
    is_taken = name in sys.stdlib_module_names or name in _MICROPYTHON_MODULES.split()
    return f"{name}_" if is_taken else name


@cache
def _cpp_globals() -> frozenset[str]:
    lines = Path(__file__).with_name("cpp_globals.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())
