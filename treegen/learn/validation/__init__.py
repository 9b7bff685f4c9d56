"""Cross-validation of the whole training, from which every stated figure is counted."""
