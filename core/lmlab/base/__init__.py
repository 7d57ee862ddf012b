"""What every room uses: errors, digests, the plugin manifest and the run's context."""
