"""Assert & Debug itself: takes a start through the stages, and says what they find."""
