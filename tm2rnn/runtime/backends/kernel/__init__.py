"""The compiled back end. A step takes the same time however long a stack, tape or queue grows.

A small job takes its steps with big numbers, in Python, so that it need not wait for the compiled
loops. So does any step that those loops decline, such as one with a weight of 1/3.
"""
