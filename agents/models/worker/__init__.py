"""The only process that imports a model. `fork_server.py` forks it.

This folder and `adapters` run in the user's choice of Python, from 3.8 on, where lteam may not be
installed. So they import only each other and the standard library, and as little of that as they
can (neither `typing` nor `pathlib`), because every agent waits for them to start.
"""
