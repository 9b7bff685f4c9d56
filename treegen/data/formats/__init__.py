"""From the bytes of files, in any form, to one table."""
