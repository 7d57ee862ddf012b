"""From a grid of components to result rows, on any worker."""
