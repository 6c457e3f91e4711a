"""What speaks for each place of one failing run. Every reason states something that was seen."""
