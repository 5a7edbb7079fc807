"""What the launch files start. The plans need no launch library, so they are tested anywhere."""
