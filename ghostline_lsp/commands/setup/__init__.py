"""The guided set-up of a model."""
