"""What a user defines: task files and labelled examples."""
