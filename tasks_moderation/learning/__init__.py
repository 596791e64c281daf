"""Learning to catch improper postings, without Django."""
