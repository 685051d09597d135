"""The trusted core: zeros and signs, decided exactly on cells of a domain. It imports no calculus."""
