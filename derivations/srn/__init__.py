"""Swain, Ridout and Nemenman: a signal that two views share."""

from spiketheory import Paper, Section

from ._axioms import AXIOMS

paper = Paper(
    "SRN",
    "Swain, Ridout and Nemenman, Better Together (31 July 2025)",
    prefix="srn",
    note="A machine transcription of this version was checked, and nothing is claimed of any other.",
    order=2,
    axioms=AXIOMS,
    letters={"q_x": ["q_X"], "q_y": ["q_Y"], "snr": [r"\theta^2"]},
    figures=range(1, 8),
    sections=[
        Section("I, II Models", {"2_models": "3 5 6 8 9 11 12 13 unit-variance-wlog"}),
        Section(
            "III Results",
            {
                "3a_self_and_joint": "16 19 20 21 22 23 24 25 26 27",
                "3b_cross": "30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46",
                "3c_approximations": "47 48 49 qY-over-qX-suffices 50 51 52 53 54",
                "3d_comparisons": "joint-dominates-self joint-both-overlaps joint-without-either-self "
                "fig1-parameters fig2-regions cross-dominates-self cross-without-either-self "
                "fig3-parameters cross-beats-joint-mismatch joint-beats-cross-matched "
                "cross-needs-both-signals fig5-cross-above-joint fig6-regions g0-nonzero-only",
            },
        ),
        Section(
            "IV, V Latent model and discussion",
            {
                "4_discussion": "additive-approximates-latent fig7-cross-earlier latent-plateau "
                "appendix-a-both-models cca-needs-oversampling intermediate-method",
            },
        ),
        Section("Appendices", {"appendices": "A1 A2 A3 A4 A5 A6 A7 A8 B1 B2"}),
    ],
)
