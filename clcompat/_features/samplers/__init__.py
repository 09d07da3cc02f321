"""Integer images that are read with a linear sampler, which gets a twin with the nearest filter."""
