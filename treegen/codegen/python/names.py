"""A module gets an underscore where Python or MicroPython has one of the model's name."""

import sys

# The modules of any MicroPython port, and the two files that a board runs by itself.
_MICROPYTHON_MODULES = """
    alif ble bluetooth board btree cryptolib deflate dht ds18x20 esp esp32 espnow ffi framebuf jni
    js jsffi lwip machine microbit micropython mimxrt mip music neopixel network nrf ntptime onewire
    openamp pyb renesas requests rp2 samd spiflash stm tls uasyncio ubluepy uctypes vfs webrepl
    websocket wipy zephyr zsensor
    boot main
"""


def module_name(name: str) -> str:
    """With a taken name, the file would hide the other module, or be hidden by a built-in one."""
    is_taken = name in sys.stdlib_module_names or name in _MICROPYTHON_MODULES.split()
    return f"{name}_" if is_taken else name
