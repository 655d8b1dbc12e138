"""The streaming n-gram counter, and the corpus that it reads."""
