"""Team files, the launcher, the command line and the Python API."""
