"""What runs in the template and its workers. Nothing here is trusted once student code has been loaded."""
