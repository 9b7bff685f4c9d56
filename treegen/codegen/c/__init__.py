"""The C back end, and what C++ shares with it."""
