"""`check`: looks for lost Gs, stalls and starvation under a scheduler."""
