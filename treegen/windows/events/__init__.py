"""Events in a stream: where they are, which windows teach them, and which answers catch them."""
