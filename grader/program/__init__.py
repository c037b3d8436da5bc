"""From submitted source to statements to loaded modules. Runs inside the worker."""
