"""`audit`: whether a trained model has learnt a language.

A `Trial` runs the model's layers beside the `Reference`, and gives each string a *margin*: by how
much the model's right answer leads. `search.py` looks for a string on which that is negative,
`shortening.py` cuts it down, and `boxes.py` tries to prove that there is none.
"""
