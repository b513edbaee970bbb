"""The default model: small perceptrons on summaries of windows and of hours at rest."""
