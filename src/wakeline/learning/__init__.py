"""What every model shares: the model file, splits, metrics, the training loop and inference."""
