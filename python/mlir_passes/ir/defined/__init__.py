"""What is known of the operations, types and attributes that are defined in Python."""
