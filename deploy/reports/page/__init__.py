"""The HTML report, as a file or served live."""
