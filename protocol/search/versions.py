"""The ids under which working state is sent and written.

Raising one needs no new format of the log.
"""

# Raise it when a task or a finding changes. An agent whose `hello` gives another is refused.
TASKS = 3

# Raise it with `TASKS`, and when the search would plan otherwise.
# An unfinished problem then begins again, and its logged calls are free.
SEARCH = 4

# Raise it when the manager's state or advice changes, or when it would learn otherwise.
# It then learns again from the log, and `replay --check` passes over the older advice.
LEARNER = 5
