"""An extension of the probe, which loads it by location. So its modules import each other by relative names."""
