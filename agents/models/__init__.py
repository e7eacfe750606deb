"""Running a user's model, of any of the five kinds, in processes of its own."""
