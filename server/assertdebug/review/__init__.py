"""Check My Changes, and `assertdebug verify`: what somebody's change does."""
