"""The saturated-linear circuit: its meaning, its text form and its passes."""
