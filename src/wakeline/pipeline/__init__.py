"""The few passes over the traffic that produce the answers."""
