"""The one debugging loop: run, triage, localise, verify, rank."""
