"""What a site sets: the typed settings, and the YAML file that they come from."""
