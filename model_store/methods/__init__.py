"""The networks and losses of TadNER and DualEnc++."""
