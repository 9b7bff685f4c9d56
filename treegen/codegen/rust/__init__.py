"""The Rust back end."""
