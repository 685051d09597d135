"""JCL: the rows that state nothing to check."""

from spiketheory import Unchecked

definitions = Unchecked(
    "jcl:1.1 jcl:1.2 jcl:1.3 jcl:1.4 jcl:1.5 jcl:1.6 jcl:1.10 jcl:1.11 jcl:2.5 jcl:2.7 jcl:3.1 jcl:4.1 "
    "jcl:4.14 jcl:Sec4.3-GH jcl:Sec4.3-w4tilde jcl:4.25 jcl:Def5.1-chebyshev jcl:Thm5.2-tau jcl:A.2 "
    "jcl:A.4 jcl:A.14 jcl:A.16 jcl:A.17 jcl:A.19 jcl:B.3 jcl:B.27 jcl:B.33 jcl:B.37 jcl:B.38 "
    "jcl:B.39 jcl:C.3 jcl:C.11 jcl:C.12 jcl:C.20 jcl:C.22 jcl:C.33 jcl:C.34 jcl:C.46 jcl:C.48 jcl:C.53 "
    "jcl:C.55 jcl:C.56 jcl:C.58 jcl:C.66 jcl:C.73 jcl:C.76 jcl:C.96 jcl:C.97 jcl:C.98 jcl:C.114 jcl:C.143",
    "a definition",
)
bounds = Unchecked(
    "jcl:3.4 jcl:B.4 jcl:B.5 jcl:B.6 jcl:B.7 jcl:B.12 jcl:B.44 jcl:B.48 jcl:C.8 jcl:C.45 "
    "jcl:C.61 jcl:C.62 jcl:C.63 jcl:C.65 jcl:C.67 jcl:C.71 jcl:C.78 jcl:C.79 jcl:C.92 jcl:C.99 "
    "jcl:C.101 jcl:C.102 jcl:C.104 jcl:C.105 jcl:C.106 jcl:C.107 jcl:C.110 jcl:C.111 jcl:C.112 "
    "jcl:C.113 jcl:C.118 jcl:C.119 jcl:C.120 jcl:C.122 jcl:C.123 jcl:C.124 jcl:C.125 "
    "jcl:C.126 jcl:C.129 jcl:C.130 jcl:C.131",
    "a bound within a probabilistic proof, and those proofs are not checked",
)
