"""`conversion_pass`: changing the types of a program, with patterns for what needs them."""
