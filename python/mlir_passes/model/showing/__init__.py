"""How a pipeline looks at a prompt and in a notebook."""
