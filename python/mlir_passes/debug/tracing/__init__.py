"""Recording what each step did, and showing it."""
