"""The axioms from which the package derives what each row is held against."""

own = "16 19 21 22 23 24 25 26 joint-without-either-self cross-without-either-self fig3-parameters"
joint = (
    "27 A7 A8 joint-dominates-self joint-both-overlaps joint-without-either-self fig1-parameters "
    "fig2-regions cross-needs-both-signals fig5-cross-above-joint fig6-regions "
    "additive-approximates-latent latent-plateau"
)
latent_joint = (
    "additive-approximates-latent fig7-cross-earlier latent-plateau appendix-a-both-models "
    "intermediate-method"
)
cross = (
    "45 46 48 49 qY-over-qX-suffices 50 51 52 54 cross-dominates-self cross-without-either-self "
    "fig3-parameters cross-beats-joint-mismatch joint-beats-cross-matched cross-needs-both-signals "
    "fig5-cross-above-joint fig6-regions additive-approximates-latent fig7-cross-earlier latent-plateau "
    "intermediate-method"
)

AXIOMS = {
    "axiom:marchenko_pastur": f"{own} {joint} {latent_joint} 20 30 31 32 33 A5 A6 B1 B2 "
    "cca-needs-oversampling",
    "axiom:cross_covariance": f"{cross} 34 35 36 37 38 39 40 41 42 43 44 47 g0-nonzero-only",
    "axiom:additive": f"{own} {joint} A5 A6",
    "axiom:multiplicative": f"{latent_joint} B1 B2",
    "axiom:rectangular": f"{cross} 30 31 32 33 34",
    "axiom:block_overlap": f"{joint} {latent_joint}",
    "axiom:latent_as_additive": "additive-approximates-latent fig7-cross-earlier latent-plateau "
    "intermediate-method",
}
