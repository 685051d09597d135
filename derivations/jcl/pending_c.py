"""Rows that are not entered yet."""

from spiketheory import Unchecked

pending = Unchecked(
    "jcl:C.1 jcl:C.2 jcl:C.4 jcl:C.5 jcl:C.6 jcl:C.7 jcl:C.9 jcl:C.10 jcl:C.13 jcl:C.14 jcl:C.15 jcl:C.16 "
    "jcl:C.17 jcl:C.18 jcl:C.19 jcl:C.21 jcl:C.23 jcl:C.24 jcl:C.25 jcl:C.26 jcl:C.27 jcl:C.28 jcl:C.29 "
    "jcl:C.30 jcl:C.31 jcl:C.32 jcl:C.35 jcl:C.36 jcl:C.37 jcl:C.38 jcl:C.39 jcl:C.40 jcl:C.41 jcl:C.42 "
    "jcl:C.43 jcl:C.2-Sij jcl:C.44 jcl:C.2-total-shift jcl:C.47 jcl:C.49 jcl:C.50 jcl:C.51 jcl:C.52 "
    "jcl:C.54 jcl:C.57 jcl:C.59 jcl:C.60 jcl:C.64 jcl:C.68 jcl:C.69 jcl:C.70 jcl:C.72 jcl:C.72-tau1 "
    "jcl:C.74 jcl:C.75 jcl:C.77 jcl:C.80 jcl:C.81 jcl:C.82 jcl:C.83 jcl:C.84 jcl:C.85 jcl:C.86 jcl:C.87 "
    "jcl:C.88 jcl:C.89 jcl:C.90 jcl:C.91 jcl:C.93 jcl:C.94 jcl:C.95 jcl:C.108 jcl:C.109 jcl:C.116 "
    "jcl:C.121 jcl:C.127 jcl:C.128 jcl:C.132 jcl:C.133 jcl:C.134 jcl:C.135 jcl:C.136 jcl:C.137 jcl:C.138 "
    "jcl:C.139 jcl:C.140 jcl:C.141 jcl:C.142 jcl:C.144 jcl:C.4-c0 jcl:C.145 jcl:C.146 jcl:C.147 jcl:C.148",
    "not entered yet",
)
