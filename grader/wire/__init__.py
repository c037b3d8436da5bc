"""How calls and values cross between the judge and a worker."""
