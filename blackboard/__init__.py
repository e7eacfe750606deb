"""The server: it orders and logs every change, holds the problems and leases out work."""
