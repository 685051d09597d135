"""Rows that are not entered yet."""

from spiketheory import Unchecked

pending = Unchecked(
    "srn:additive-approximates-latent srn:joint-dominates-self srn:joint-both-overlaps "
    "srn:joint-without-either-self srn:cross-dominates-self srn:cross-without-either-self "
    "srn:cross-beats-joint-mismatch srn:joint-beats-cross-matched srn:cross-needs-both-signals "
    "srn:g0-nonzero-only srn:fig1-parameters srn:fig2-regions srn:fig3-parameters "
    "srn:fig5-cross-above-joint srn:fig6-regions srn:fig7-cross-earlier srn:latent-plateau "
    "srn:appendix-a-both-models srn:cca-needs-oversampling srn:intermediate-method",
    "not entered yet",
)
