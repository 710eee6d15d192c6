"""Who may see and join a project, and the personal data that the site holds on them."""
