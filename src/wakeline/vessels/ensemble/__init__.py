"""The default model: small perceptrons on summaries of windows and stays."""
