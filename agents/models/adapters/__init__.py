"""An adapter for each kind of model. They run in the worker, under the rules of its folder."""
