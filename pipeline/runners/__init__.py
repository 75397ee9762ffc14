"""Where the graph runs: here, on Dataflow, or on another Beam runner."""
