"""The negotiated search of the L-TEAM paper: initiate, extend and critique."""
