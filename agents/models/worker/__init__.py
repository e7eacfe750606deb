"""The only process that imports a model. `fork_server.py` forks it.

This folder runs in the user's choice of Python, from 3.8 on, where lteam may not be installed. So
it imports only itself and the standard library, and as little of that as it can (neither `typing`
nor `pathlib`), because every agent waits for it to start.
"""
