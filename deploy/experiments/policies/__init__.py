"""The study of learned guidance policies, after Harmon, DeLoach, Robby and Caragea."""
