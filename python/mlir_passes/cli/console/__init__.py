"""Flag syntax, files, messages, progress and interrupts."""
