"""Rows that are not entered yet."""

from spiketheory import Unchecked

pending = Unchecked(
    "jcl:B.1 jcl:LemB.3 jcl:B.2 jcl:LemB.4 jcl:B.8 jcl:B.2-secular jcl:B.9 jcl:B.10 jcl:B.3-secular "
    "jcl:B.13 jcl:B.14 jcl:B.15 jcl:B.16 jcl:LemB.6 jcl:B.17 jcl:B.18 jcl:B.19 jcl:B.20 "
    "jcl:B.4-ab-relations jcl:B.21 jcl:B.22 jcl:B.23 jcl:B.24 jcl:B.25 jcl:B.26 jcl:B.5.2-collected-1 "
    "jcl:B.5.2-collected-2 jcl:B.5.2-alpha jcl:B.5.2-lambda-g jcl:B.5.2-lambda-alpha "
    "jcl:B.5.2-lambda-sqrtF jcl:B.28 jcl:B.29 jcl:B.30 jcl:B.31 jcl:B.32 jcl:B.34 jcl:B.35 jcl:B.36 "
    "jcl:LemB.10 jcl:B.40 jcl:B.41 jcl:B.42 jcl:B.43 jcl:B.45 jcl:B.45-identity jcl:B.46 jcl:B.47 "
    "jcl:LemB.12 jcl:B.6.3-ZB jcl:B.49 jcl:B.6.3-op-a jcl:B.6.3-op-b-Gab jcl:B.6.3-op-b-Gaa "
    "jcl:B.6.3-op-b-AGA jcl:B.6.3-op-b-AGB-aa jcl:B.6.3-op-b-BGA jcl:B.6.3-op-b-AGB jcl:B.50 jcl:B.51 "
    "jcl:B.6-polarisation",
    "not entered yet",
)
