"""Starting a cluster's processes, keeping them alive, and ending them."""
