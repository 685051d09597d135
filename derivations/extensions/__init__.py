"""Results beyond the two papers."""

from spiketheory import Paper, Section

from ._axioms import AXIOMS

paper = Paper(
    "Extensions",
    prefix="ext",
    order=3,
    axioms=AXIOMS,
    figures=["methods"],
    sections=[
        Section(
            "Beyond JCL",
            {
                "entrywise": "GH multiplicative-threshold multiplicative-test multiplicative-clt "
                "transformed-rank",
                "outlier_fluctuation": "outlier-fluctuation",
                "standardised_data": "centring scaling scaling-wigner edge",
            },
        ),
        Section(
            "Beyond SRN",
            {
                "two_views": "cross-edge cross-additive cross-latent joint-beats-self cross-beats-self "
                "optimal-outlier optimal-overlap cca-outlier cca-overlap",
            },
        ),
        Section(
            "Any background",
            {
                "free_laws": "cross-is-free-product wachter free-sum population-spike population-clt "
                "marchenko-pastur-series lower-edge-float-form",
            },
        ),
    ],
)
