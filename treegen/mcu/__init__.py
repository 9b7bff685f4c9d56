"""Real compilers: measure generated code, and run it on probes."""
