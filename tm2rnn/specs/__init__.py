"""What users describe, and the direct interpreters that give it its meaning."""
