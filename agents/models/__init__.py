"""Running a user's model: a Python function or an executable, in processes of its own."""
