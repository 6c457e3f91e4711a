"""Records a run block by block."""
