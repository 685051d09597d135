"""SRN: the rows that state nothing to check."""

from spiketheory import Unchecked

definitions = Unchecked(
    "srn:1 srn:2 srn:4 srn:7 srn:10 srn:14 srn:15 srn:17 srn:18 srn:28 srn:29 srn:success-criterion",
    "a definition",
)
