"""Reading and writing users' files: teams, catalogues and tables of problems."""
