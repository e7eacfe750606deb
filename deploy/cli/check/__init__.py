"""`lteam check` and `lteam call`, which try models outside any workspace."""
