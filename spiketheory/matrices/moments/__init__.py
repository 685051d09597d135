"""Exact means and covariances of traces, by counting walks.

An expression is multiplied out into words (`multiplying_out`, `words`). A word is a sum over indices of a
product of entries, and its mean is a sum over the patterns in which the indices coincide (`walks`).
"""
