"""The trusted base of a proof: a mistake here could prove a wrong network."""
