"""Keeps the signals of several sensors or machines apart, and joins those of one device."""
