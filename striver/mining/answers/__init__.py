"""Question answering: classify the question, find candidates in passages, and match the two."""
