"""From partitions and scores to one answer with reasons."""
