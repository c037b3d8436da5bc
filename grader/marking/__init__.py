"""The web app for marking by hand. It shows and asks; the gradebook scores and stores."""
